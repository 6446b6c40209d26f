//! Folding the identical denials of a burst into a count.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A burst ends after this long without a repeat.
const QUIET: Duration = Duration::from_secs(2);
/// Bounds memory when every denial differs.
const MAX_BURSTS: usize = 256;

#[derive(Default)]
pub(super) struct Fold(HashMap<String, Burst>);

struct Burst {
    repeats: usize,
    ends: Instant,
}

impl Fold {
    /// Whether `text` is new, and so to be printed.
    pub(super) fn admit(&mut self, text: &str, now: Instant) -> bool {
        if let Some(burst) = self.0.get_mut(text) {
            *burst = Burst { repeats: burst.repeats + 1, ends: now + QUIET };
            return false;
        }
        if self.0.len() < MAX_BURSTS {
            self.0.insert(text.to_owned(), Burst { repeats: 0, ends: now + QUIET });
        }
        true
    }

    pub(super) fn next_end(&self) -> Option<Instant> {
        self.0.values().map(|burst| burst.ends).min()
    }

    /// Ends the bursts that are over by `now`, or all of them, and gives those that had repeats.
    pub(super) fn end(&mut self, now: Option<Instant>) -> Vec<(String, usize)> {
        let over = self.0.extract_if(|_, burst| now.is_none_or(|now| burst.ends <= now));
        over.map(|(text, burst)| (text, burst.repeats)).filter(|(_, repeats)| *repeats > 0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_fold_until_the_burst_goes_quiet() {
        let (mut fold, start) = (Fold::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert!(fold.admit("a", at(0)));
        assert!(fold.admit("b", at(0)));
        assert!(!fold.admit("a", at(1)));
        assert_eq!(fold.end(Some(at(2))), []);
        assert!(!fold.admit("a", at(2)));
        assert!(fold.admit("b", at(3)));
        assert_eq!(fold.end(Some(at(4))), [("a".to_owned(), 2)]);
        assert!(fold.admit("a", at(4)));
        assert_eq!(fold.end(None), []);
        assert_eq!(fold.next_end(), None);
    }
}
