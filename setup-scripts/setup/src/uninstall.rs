//! Takes away all that install made, for every operator. It never looks into a home or a state directory.

use crate::error::Result;
use crate::plan::Plan;
use crate::platform::Platform;
use crate::{accounts, denials, layout, lock, service, table};

/// The changes that remove all that setup has made.
pub fn plan(platform: Platform) -> Result<Plan> {
    let mut plan = Plan::new()?;
    for entry in table::read()? {
        plan.hold(lock::lease(&entry)?);
    }
    service::uninstall(&mut plan, platform)?;
    // Without these two no run can start, whatever becomes of the steps after them.
    plan.remove_file(layout::TABLE)?;
    plan.remove_tree(layout::LIBEXEC)?;

    // The system refuses to remove an account that still has a process, so none is left to write to its folder.
    accounts::remove_others(&mut plan, platform, &[])?;
    plan.remove_tree(layout::STATE)?;
    denials::set(&mut plan, platform, &[])?;

    for folder in plan.made().clone().iter().rev() {
        plan.remove_folder_if_empty(folder);
    }
    plan.remove_file(layout::MADE)?;
    plan.remove_folder_if_empty(layout::CONFIGURATION);
    Ok(plan)
}
