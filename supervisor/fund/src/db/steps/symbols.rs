//! Works the `symbol` columns out again, now that more spellings are known to be one symbol.

use rusqlite::{Connection, params};

use crate::model::{Listing, Result};

/// Each table that is indexed by symbol, and where its body names the asset.
const ASSETS: [(&str, &str); 3] = [("series", "$"), ("assignments", "$.asset"), ("evidence", "$.subject")];

pub(super) fn rekey(connection: &Connection) -> Result<()> {
    for (table, asset) in ASSETS {
        let mut select = connection.prepare(&format!(
            "SELECT rowid, symbol, body ->> '{asset}.symbol', body ->> '{asset}.market' FROM {table} WHERE symbol IS NOT NULL"
        ))?;
        let rows = select.query_map([], |row| {
            let asset = Listing { symbol: row.get(2)?, class: None, market: row.get(3)?, currency: None };
            Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?, asset.key()))
        })?;
        for (rowid, old, new) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
            if new != old {
                connection.execute(&format!("UPDATE {table} SET symbol = ? WHERE rowid = ?"), params![new, rowid])?;
            }
        }
    }
    Ok(())
}
