pub(crate) mod background;
pub(crate) mod doubts;
pub(crate) mod postcondition;
pub(crate) mod same_value;
pub(crate) mod settler;
pub(crate) mod verdict;
