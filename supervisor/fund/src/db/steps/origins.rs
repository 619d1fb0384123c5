//! Makes the `origins` table, and fills it from the judgements that were sealed before there was one.

use rusqlite::{Connection, params};

use crate::db::origins::INSERT_IF_EARLIEST;
use crate::db::{At, Json};
use crate::model::{Judgement, Listing, Mode, Result};

pub(super) fn create(connection: &Connection) -> Result<()> {
    connection.execute_batch(
        "CREATE TABLE origins (portfolio TEXT, symbol TEXT, asset TEXT, as_of, decision TEXT);
         CREATE INDEX origins_by_symbol ON origins (portfolio, symbol, asset);",
    )?;

    let mut select = connection.prepare(
        "SELECT scope, entry -> 'body' FROM decisions JOIN journal USING (seq) WHERE json_valid(entry) ORDER BY seq",
    )?;
    let mut insert = connection.prepare(INSERT_IF_EARLIEST)?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        // An entry that cannot be read is for `journal verify` to report.
        let judgement = row.get::<_, String>(1).ok().and_then(|text| serde_json::from_str::<Judgement>(&text).ok());
        let Some(judgement) = judgement.filter(|judgement| judgement.run.mode == Mode::Live) else { continue };
        let Ok(proposal) = judgement.proposal() else { continue };

        let (portfolio, as_of): (String, _) = (row.get(0)?, At(judgement.run.as_of));
        for asset in proposal.named_assets().map(Listing::from) {
            insert.execute(params![portfolio, asset.key(), Json(&asset), as_of, judgement.ruling.decision_id])?;
        }
    }
    Ok(())
}
