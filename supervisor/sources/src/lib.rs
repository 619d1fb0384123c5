//! Vendor relays, broker connectors and the filings cache.

#![forbid(unsafe_code)]
