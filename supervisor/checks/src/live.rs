//! Asks a vendor's model once, as a run does: the real CLI, confined, through the proxy.

use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_home::controls::{Budget, Controls, TokenPlace};
use aumos_home::packages::{Settings, scaffold};
use aumos_home::{Code, Error, Home, Result};
use aumos_run::{Book, Report, Request, Scratch, Usage};

const PROMPT: &str = "This only checks the connection. Use no tool, and answer with the one word OK.\n";
const TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// Says which model answered, and with how many tokens.
pub(crate) fn ask(home: &Home, vendor: Vendor, carry_out: &mut dyn FnMut(Request) -> Result<Report>) -> Result<String> {
    let scratch = Scratch::new(home)?;
    let package = scaffold(&scratch.home, "live-check", None)?.path;
    std::fs::write(package.join("PROMPT.md"), PROMPT).map_err(Error::io("write the check's prompt"))?;

    // The first answer uses this budget up, so there is no second request.
    let mut settings = Settings { runtime: Some(vendor.to_string()), ..Settings::default() };
    settings.controls.run_budget = Some(Some(Budget::Tokens(1)));
    settings.controls.token = Some(TokenPlace::Outside);
    settings.controls.network = Some(Controls::defaults(&home.open_fund()?)?.network);
    let instance = scratch.install(&package, &settings)?;

    let report = carry_out(Request::new(instance.name).book(Book::Scratch(scratch, None)).timeout(TIMEOUT))?;
    match (report.result(), &report.usage) {
        // The instance that a failure's remedy names is thrown away.
        (Err(error), _) if error.code != Code::OverBudget => {
            let message = error.message.replace("configure live-check", "configure --all");
            Err(error.with_message(message))
        }
        (_, Some(Usage { model, input_tokens, output_tokens, .. })) if *output_tokens > 0 => {
            let model = model.as_deref().unwrap_or("the model");
            Ok(format!("{model} answered through the proxy, with {input_tokens} tokens in and {output_tokens} out"))
        }
        _ => Err(Error::new(Code::VendorError, format!("{vendor} ended, and no answer came through the proxy"))),
    }
}
