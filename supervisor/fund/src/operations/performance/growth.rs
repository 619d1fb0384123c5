//! A time-weighted return: the growth between one deposit and the next, chained.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

/// What one unit that was invested at the start has become.
pub(super) struct Growth {
    unit: f64,
    /// The unit and the book's value when the present stretch began. There is none while the book is worth nothing.
    stretch: Option<(f64, f64)>,
    highest: f64,
    worst_drawdown: f64,
}

impl Growth {
    pub fn starting_at(value: Decimal) -> Self {
        let mut growth = Self { unit: 1.0, stretch: None, highest: 1.0, worst_drawdown: 0.0 };
        growth.restart(Some(value));
        growth
    }

    /// Takes in the book's value, and gives the return so far. A value that is not known changes nothing.
    pub fn observe(&mut self, value: Option<Decimal>) -> Option<f64> {
        let worth = value?.to_f64()?;
        match self.stretch {
            Some((unit, began_at)) => self.unit = unit * worth / began_at,
            None => self.restart(value),
        }

        self.highest = self.highest.max(self.unit);
        self.worst_drawdown = self.worst_drawdown.max(1.0 - self.unit / self.highest);
        Some(rounded(self.unit - 1.0))
    }

    /// The book is now worth `value`, and the difference is no return.
    pub fn restart(&mut self, value: Option<Decimal>) {
        self.stretch =
            value.and_then(|value| value.to_f64()).filter(|value| *value > 0.0).map(|value| (self.unit, value));
    }

    pub fn worst_drawdown(&self) -> f64 {
        rounded(self.worst_drawdown)
    }
}

/// To eight places, and never to a negative zero.
pub(super) fn rounded(fraction: f64) -> f64 {
    (fraction * 1e8).round() / 1e8 + 0.0
}
