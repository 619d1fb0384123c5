//! One asset's days, and turning a vendor's adjusted ones back into what was traded.

use jiff::Timestamp;
use rust_decimal::Decimal;

use crate::model::amounts::{float, product};
use crate::model::{Bar, DAY, Listing};
use crate::operations::import::refusal::{Reading, Refusal};

/// Yahoo keeps prices as 32-bit floats, so further digits are noise.
const DIGITS: u32 = 7;

/// What a file has for one asset on one day.
pub(super) struct Day {
    pub start: Timestamp,
    pub bar: Option<Bar>,
    /// New units for each old one.
    pub split: Option<Decimal>,
    /// For each unit, after that day's split.
    pub dividend: Option<Decimal>,
}

/// What a file's headings say has been taken out of its earlier prices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adjustment {
    None,
    Splits,
    SplitsAndDividends,
}

/// Makes `days` what was traded, and says whether that changed them.
///
/// Closes that do not jump at a large split have had it taken out, and applying it again would count it twice. Closes
/// that do jump are as traded, whatever their headings suggest.
pub(super) fn make_traded(asset: &Listing, days: &mut [Day], adjustment: Adjustment) -> Reading<bool> {
    let splits: Vec<(Timestamp, bool)> =
        (0..days.len()).filter_map(|index| Some((days[index].start, jumps_at(days, index)?))).collect();
    let smooth = splits.iter().find(|(_, jumps)| !jumps);
    let is_as_traded = adjustment == Adjustment::None || splits.iter().any(|(_, jumps)| *jumps);

    match smooth {
        Some((day, _)) if is_as_traded => {
            let day = day.strftime("%F");
            Err(format!(
                "the closes of {asset} do not jump at its split of {day}, so they are adjusted; export them as traded"
            )
            .into())
        }
        _ if is_as_traded => Ok(false),
        _ => undo(days, adjustment)
            .ok_or_else(|| Refusal::new(format!("the splits and dividends of {asset} make a price above 10^15"))),
    }
}

/// Whether the closes jump by that day's split. Nothing if it has none, or one too small to tell from a day's move.
fn jumps_at(days: &[Day], index: usize) -> Option<bool> {
    let ratio = float(days[index].split?);
    let before = days[..index].iter().rev().take(7).find_map(|day| day.bar.as_ref())?;
    let after = days[index..].iter().take(7).find_map(|day| day.bar.as_ref())?;
    let moved = float(after.close) / float(before.close);

    let can_tell = ratio.ln().abs() > 0.35 && after.start.duration_since(before.start) <= DAY * 7;
    can_tell.then(|| (moved * ratio).ln().abs() <= moved.ln().abs())
}

/// Works back from the last day, whose prices are as traded.
///
/// Yahoo divides every earlier price and dividend by each split. For each dividend D it multiplies every earlier price
/// by 1 - D / C, where C is the close before the ex-date. So that close, with the later dividends undone, is C - D.
fn undo(days: &mut [Day], adjustment: Adjustment) -> Option<bool> {
    let (mut for_splits, mut for_dividends) = (Decimal::ONE, Decimal::ONE);
    let mut paid_since = Decimal::ZERO;
    let mut has_changed = false;
    for day in days.iter_mut().rev() {
        if let Some(bar) = &mut day.bar {
            if !paid_since.is_zero() {
                for_dividends = for_dividends.checked_add(std::mem::take(&mut paid_since).checked_div(bar.close)?)?;
            }
            let factor = product(for_splits, for_dividends)?;
            if factor != Decimal::ONE {
                has_changed = true;
                for price in
                    [bar.open.as_mut(), bar.high.as_mut(), bar.low.as_mut(), Some(&mut bar.close)].into_iter().flatten()
                {
                    *price = times(*price, factor)?;
                }
                bar.volume = bar
                    .volume
                    .and_then(|volume| volume.checked_div(for_splits))
                    .map(|volume| volume.round().normalize());
            }
        }

        if let Some(dividend) = &mut day.dividend {
            if adjustment == Adjustment::SplitsAndDividends {
                paid_since += *dividend;
            }
            *dividend = times(*dividend, for_splits)?;
        }
        for_splits = product(for_splits, day.split.unwrap_or(Decimal::ONE))?;
    }
    Some(has_changed)
}

fn times(price: Decimal, factor: Decimal) -> Option<Decimal> {
    Some(product(price, factor)?.round_sf(DIGITS)?.normalize()).filter(|price| !price.is_zero())
}
