use std::sync::Arc;

/// The sandbox's only source of time, in microseconds since 1970.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> i64 + Send + Sync>);

impl Clock {
    pub fn new(now_micros: impl Fn() -> i64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(now_micros))
    }

    pub fn now_micros(&self) -> i64 {
        (self.0)()
    }
}
