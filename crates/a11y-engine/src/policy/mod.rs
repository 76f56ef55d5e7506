pub(crate) mod audit;
pub(crate) mod consent;
pub(crate) mod launch;
pub(crate) mod rate_limit;
pub(crate) mod record;
pub(crate) mod rules;
pub(crate) mod secrets;
