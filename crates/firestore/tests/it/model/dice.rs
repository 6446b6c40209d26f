//! Seeded documents and queries. They draw on few values, so that filters match and orders tie.

use std::ops::Range;

use firebowl_firestore::{Operator, Query};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Ask, Data, NAME, Val, Where};

const FIELDS: [&str; 7] = ["a", "a", "b", "b", "c", "m.x", "tags"];
const COLLECTIONS: [&str; 10] = ["c", "c", "c", "c", "c", "c/a/c", "c/a/d", "c/a-/c", "c-", "d/__id7__/c/a/c"];
const IDS: [&str; 9] = ["a", "a-", "A", "\u{1}", "\u{ffff}", "😀", "__id7__", "__id12__", "__id-3__"];
const TEXTS: [&str; 11] = ["", "\0", "a", "a\0", "a\u{1}", "ab", "b", "é", "\u{ffff}", "😀", "\u{10ffff}"];
const EXACT: i64 = 1 << 53;
const INTEGERS: [i64; 9] =
    [i64::MIN, i64::MIN + 1, -EXACT - 1, -1, EXACT, EXACT + 1, EXACT + 3, i64::MAX - 1, i64::MAX];
const DOUBLES: [f64; 6] = [0.0, 5e-324, 1.5, EXACT as f64, i64::MAX as f64, f64::INFINITY];

pub(crate) struct Dice {
    random: Xoshiro256PlusPlus,
    /// How many ids there are to draw on, besides the awkward ones.
    ids: usize,
}

impl Dice {
    pub(crate) fn new(seed: u64, ids: usize) -> Self {
        Self { random: SeedableRng::seed_from_u64(seed), ids }
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end)
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub(crate) fn some<T>(&mut self, count: Range<usize>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.random.random_range(count)).map(|_| make(self)).collect()
    }

    pub(crate) fn path(&mut self) -> String {
        let number = self.below(IDS.len() + self.ids);
        let id = IDS.get(number).map_or_else(|| format!("{}{number}", "n".repeat(number % 3 * 12)), |it| (*it).into());
        format!("{}/{id}", self.pick(&COLLECTIONS))
    }

    pub(crate) fn data(&mut self) -> Data {
        let inner = Val::Map(Data([("x".into(), self.value())].into()));
        let tags = Val::Array(self.some(0..4, Self::item));
        let mut fields =
            vec![("a", self.value()), ("b", self.value()), ("c", self.value()), ("m", inner), ("tags", tags)];
        fields.retain(|_| !self.one_in(8));
        Data(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// Mostly a small number.
    pub(crate) fn value(&mut self) -> Val {
        match self.below(8) {
            0 | 1 => self.any_value(),
            2 => Val::Double(self.below(4) as f64),
            _ => Val::Integer(self.below(4) as i64),
        }
    }

    pub(crate) fn any_value(&mut self) -> Val {
        match self.below(17) {
            0 => Val::Null,
            1 => Val::Boolean(self.one_in(2)),
            2 => Val::Double(f64::NAN),
            3 | 4 => Val::Integer(self.pick(&INTEGERS)),
            5 | 6 => Val::Double(self.double()),
            7 => Val::Timestamp(self.pick(&[-62_135_596_800_000_000, -1, 0, 255, 253_402_300_799_999_999])),
            8 | 9 => Val::String(self.pick(&TEXTS).into()),
            10 => Val::Bytes(self.some(0..3, |dice| dice.pick(&[0, 1, 2, 255]))),
            11 => Val::Reference(format!("projects/{}/databases/d/documents/{}", self.pick(&["p", "p-"]), self.path())),
            12 => Val::GeoPoint(self.pick(&[-90.0, -0.0, 0.0, 1.5]), self.pick(&[-180.0, 0.0, 2.0])),
            13 => Val::Vector(self.some(1..3, Self::double)),
            14 | 15 => Val::Array(self.some(0..3, Self::item)),
            _ => {
                let entries = self.some(0..3, |dice| (dice.pick(&TEXTS[1..6]).into(), dice.value()));
                Val::Map(Data(entries.into_iter().collect()))
            }
        }
    }

    /// A query that the engine accepts.
    pub(crate) fn query(&mut self) -> (Ask, Query) {
        let mut accepted = (0..100).map(|_| self.ask()).filter_map(|ask| Some((ask.query().ok()?, ask)));
        accepted.next().map(|(query, ask)| (ask, query)).expect("most queries are valid")
    }

    fn double(&mut self) -> f64 {
        self.pick(&DOUBLES) * self.pick(&[1.0, -1.0])
    }

    fn item(&mut self) -> Val {
        match self.value() {
            Val::Array(_) | Val::Vector(_) => Val::Null,
            value => value,
        }
    }

    fn ask(&mut self) -> Ask {
        let mut order = self.some(0..3, |dice| (dice.pick(&FIELDS), dice.one_in(2)));
        order.extend(self.one_in(4).then(|| (NAME, self.one_in(2))));
        Ask {
            parent: if self.one_in(6) { self.pick(&["c/a", "d/__id7__"]) } else { "" },
            collection: (!self.one_in(6)).then_some("c"),
            descendants: self.one_in(3),
            filter: (!self.one_in(6)).then(|| self.filter(2)),
            start: self.cursor(&order),
            end: self.cursor(&order),
            order,
            offset: if self.one_in(6) { self.below(4) } else { 0 },
            limit: self.one_in(2).then(|| self.pick(&[0, 1, 1, 2, 3, 5, 8, 100])),
        }
    }

    fn cursor(&mut self, order: &[(&str, bool)]) -> Option<(Vec<Val>, bool)> {
        let length = self.one_in(4).then(|| order.len().min(1 + self.below(3)))?;
        Some((order[..length].iter().map(|(name, _)| self.operand(name)).collect(), self.one_in(2)))
    }

    fn operand(&mut self, name: &str) -> Val {
        if name == NAME { Val::reference(&self.path()) } else { self.value() }
    }

    fn filter(&mut self, depth: usize) -> Where {
        use Operator::*;
        let name = if self.one_in(7) { NAME } else { self.pick(&FIELDS) };
        let operands = |dice: &mut Self, name| Val::Array(dice.some(1..4, |dice| dice.operand(name)));
        match self.below(if depth == 0 { 12 } else { 20 }) {
            0..3 => Where::Field(name, Equal, self.operand(name)),
            3..7 => {
                let operator = self.pick(&[Less, LessOrEqual, Greater, Greater, GreaterOrEqual, NotEqual]);
                Where::Field(name, operator, self.operand(name))
            }
            7 | 8 => Where::Field(name, self.pick(&[In, In, NotIn]), operands(self, name)),
            9 => Where::Field(name, self.pick(&[Is, IsNot]), self.pick(&[Val::Null, Val::Double(f64::NAN)])),
            10 => Where::Field("tags", ArrayContains, self.value()),
            11 => Where::Field("tags", ArrayContainsAny, operands(self, "tags")),
            12..17 => Where::And(self.some(2..4, |dice| dice.filter(depth - 1))),
            _ => Where::Or(self.some(1..4, |dice| dice.filter(depth - 1))),
        }
    }
}
