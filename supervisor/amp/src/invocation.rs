//! What a manager is asked: the document behind `invocation_read`.
