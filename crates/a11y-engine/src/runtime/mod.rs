pub(crate) mod ids;
pub(crate) mod leases;
pub(crate) mod user;
