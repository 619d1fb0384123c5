//! A table's column of symbols, for lists that are not imported, such as a recipe's items.

use super::header::Header;
use super::names::{Naming, is_korean_code};
use super::record::{Place, Record, clean};
use super::vocabulary::Column;

/// Where a table has its symbols, by the headings that an import knows.
#[derive(Clone, Debug)]
pub struct SymbolColumn {
    place: usize,
    market: Option<usize>,
    is_korean: bool,
}

impl SymbolColumn {
    /// Nothing unless one of `headings` heads symbols.
    pub fn find(headings: &[String]) -> Option<Self> {
        let header = Header::new(&Record::new(Place::Line(0), headings), &[]);
        let place = header.find(Column::Symbol).or_else(|| header.find(Column::Isin))?;
        Some(Self { place, market: header.find(Column::Market), is_korean: header.is_korean() })
    }

    /// Which column it is, counted from 0.
    pub fn place(&self) -> usize {
        self.place
    }

    /// A row's symbol as it is written, but with a Korean code in its six characters, and `BRK/B` as `BRK.B`.
    pub fn symbol(&self, cells: &[String]) -> String {
        let cell = |place: usize| clean(cells.get(place).map_or("", String::as_str));
        let (symbol, venue) = (cell(self.place), self.market.map(cell));
        let venue = venue.as_deref().filter(|venue| !venue.is_empty());

        let naming = Naming { symbol: &symbol, venue, class: None, currency: None, is_korean_file: self.is_korean };
        let is_bare = symbol.chars().all(|c| c.is_ascii_alphanumeric() || c == '\'');
        match naming.asset() {
            Ok(asset) if is_bare && is_korean_code(&asset.symbol) => asset.symbol,
            _ => symbol.replace('/', "."),
        }
    }
}
