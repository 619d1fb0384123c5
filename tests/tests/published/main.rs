//! What published managers, their vendors and the real CLIs expect of a host.

mod book;
#[path = "../book_support/mod.rs"]
mod book_support;
mod cache;
#[path = "../data_support/mod.rs"]
mod data_support;
#[path = "../gateway_support/mod.rs"]
mod gateway_support;
mod relay;
mod shapes;

use aumos_tests::Machine;
use gateway_support::Live;
use serde_json::Value;

const COLLECTOR: &str = "collector";

fn install_collector(m: &Machine) {
    let capabilities =
        "source:passthrough connection:passthrough source-cache:read source-cache:write portfolio:read market:read";
    m.package(COLLECTOR)
        .capabilities(&capabilities.split(' ').collect::<Vec<_>>())
        .install(&["--runtime", "reference"]);
}

fn replay(m: &Machine, as_of: &str) -> Live {
    Live::start(m, COLLECTOR, &["--replay", "--as-of", as_of])
}

/// `shelf` is the provider, the document, the market and the symbol.
fn of(shelf: &str, mut more: Value) -> Value {
    for (key, value) in ["provider", "document", "market", "symbol"].into_iter().zip(shelf.split(' ')) {
        more[key] = value.into();
    }
    more
}
