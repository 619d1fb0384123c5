//! Any bytes as a file of holdings and as a file of prices: an import never panics, never fails as the fund's own fault,
//! and a dry run leaves nothing behind.

#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use aumos_fund::{Fund, FundError, HoldingsRequest, ImportError, ImportFile, PriceRequest};
use tempfile::TempDir;

static FUND: LazyLock<(Fund, TempDir)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    (Fund::open(folder.path().join("fund.db")).unwrap(), folder)
});

fn check<T>(outcome: Result<T, ImportError>) {
    if let Err(ImportError::Fund(error)) = outcome {
        assert!(matches!(error, FundError::Refused(_) | FundError::InTheFuture(_)), "{error}");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (fund, _) = &*FUND;
    let file = || vec![ImportFile::new("", Cursor::new(bytes))];

    let mut holdings = HoldingsRequest::default();
    holdings.is_dry_run = true;
    check(fund.import_holdings_from("main", file(), &holdings));

    for (symbol, base) in [(None, Some("EUR")), (Some("AAPL"), None)] {
        let mut prices = PriceRequest::default();
        (prices.options.symbol, prices.base) = (symbol.map(Into::into), base.map(Into::into));
        prices.is_dry_run = true;
        check(fund.import_prices_from(file(), &prices, &|_| ()));
    }
    assert!(fund.portfolios().unwrap().is_empty() && fund.price_coverage().unwrap().is_empty());
});
