//! Groups calls about many items into one pipelined exchange.

use crate::protocol::call::Call;
use crate::protocol::reply::Reply;

/// Calls about many items, each with a handler that applies its reply to its item.
pub(crate) struct Batch<T> {
    pub(crate) calls: Vec<Call>,
    pub(crate) handlers: Vec<(usize, ReplyHandler<T>)>,
}

type ReplyHandler<T> = fn(&mut T, &Reply);

impl<T> Batch<T> {
    pub(crate) fn new() -> Self {
        Self { calls: Vec::new(), handlers: Vec::new() }
    }

    pub(crate) fn add(&mut self, item: usize, call: Call, apply: ReplyHandler<T>) {
        self.calls.push(call);
        self.handlers.push((item, apply));
    }
}
