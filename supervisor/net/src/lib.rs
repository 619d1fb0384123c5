//! Trusted roots, the site's proxy, and which addresses are public.

#![forbid(unsafe_code)]
