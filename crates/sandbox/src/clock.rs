use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

pub type Sleep = Pin<Box<dyn Future<Output = ()> + Send>>;

/// The sandbox's only source of time, in microseconds since 1970, and its only way to wait.
#[derive(Clone)]
pub struct Clock {
    now_micros: Arc<dyn Fn() -> i64 + Send + Sync>,
    sleep: fn(Duration) -> Sleep,
}

impl Clock {
    pub fn new(now_micros: impl Fn() -> i64 + Send + Sync + 'static, sleep: fn(Duration) -> Sleep) -> Self {
        Self { now_micros: Arc::new(now_micros), sleep }
    }

    pub fn now_micros(&self) -> i64 {
        (self.now_micros)()
    }

    pub(crate) fn sleep_until(&self, micros: i64) -> Sleep {
        (self.sleep)(Duration::from_micros((micros - self.now_micros()).try_into().unwrap_or(0)))
    }
}
