//! Storage for what is cached about one app.

use std::any::Any;

/// What higher layers remember about an app between requests. It holds at most one value of each
/// type, so a toolkit can define its own cache without the session depending on it.
#[derive(Default)]
pub(crate) struct Caches(Vec<Box<dyn Any + Send>>);

impl Caches {
    /// The cache of type `T`, which is created on first use.
    pub(crate) fn get<T: Any + Send + Default>(&mut self) -> &mut T {
        if !self.0.iter().any(|cache| cache.is::<T>()) {
            self.0.push(Box::new(T::default()));
        }
        self.0.iter_mut().find_map(|cache| cache.downcast_mut()).expect("the cache was just added")
    }
}
