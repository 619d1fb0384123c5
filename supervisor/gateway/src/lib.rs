//! The one MCP server through which a manager reaches the fund.

#![forbid(unsafe_code)]
