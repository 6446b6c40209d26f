use firebowl_firestore::{
    Change, Database, Doc, DocumentPath, Index, IndexLease, Operation, Query, Staged, Store, Write,
};

use super::{Data, Dice, Documents, database};

/// The engine and the model, given the same writes.
pub(crate) struct Mirror {
    pub(crate) engine: Database,
    pub(crate) model: Documents,
    /// The last commit's.
    pub(crate) version: i64,
}

impl Mirror {
    pub(crate) fn new() -> Self {
        Self { engine: Database::new(1), model: Documents::new(), version: 1 }
    }

    pub(crate) fn store(&self) -> &Store {
        self.engine.store()
    }

    /// No data means a delete.
    pub(crate) fn commit(&mut self, edits: Vec<(String, Option<Data>)>) -> Vec<Change> {
        let write =
            |(path, data): &(String, Option<Data>)| data.as_ref().map_or_else(|| delete(path), |it| set(path, it));
        let writes: Vec<_> = edits.iter().map(write).collect();
        self.version = self.engine.next_version(self.version + 10);
        let changes = Staged::new(&database(), self.store(), &writes, self.version, self.version).unwrap().changes();
        self.engine.commit(self.version, &changes);
        for (path, data) in edits {
            match data {
                Some(data) => self.model.insert(path, data),
                None => self.model.remove(&path),
            };
        }
        changes
    }

    /// One commit of up to `most` writes.
    pub(crate) fn churn(&mut self, dice: &mut Dice, most: usize) -> Vec<Change> {
        let edits = dice.some(1..most + 1, |dice| (dice.path(), (!dice.one_in(4)).then(|| dice.data())));
        self.commit(edits)
    }

    pub(crate) fn fill(&mut self, dice: &mut Dice, writes: usize) {
        self.commit((0..writes).map(|_| (dice.path(), Some(dice.data()))).collect());
    }

    pub(crate) fn clear(&mut self) {
        self.version = self.engine.next_version(self.version + 10);
        self.engine.clear(self.version);
        self.model.clear();
    }

    /// Builds the query's indexes from a snapshot, which may be an earlier one.
    pub(crate) fn index(&mut self, query: &Query, from: &Store) -> Vec<IndexLease> {
        query.index_shapes().map(|shape| self.engine.adopt(Index::build(shape, from), from)).collect()
    }
}

pub(crate) fn set(path: &str, data: &Data) -> Write {
    let operation = Operation::Update { fields: data.parse().unwrap(), mask: None, transforms: Vec::new() };
    Write { operation, ..delete(path) }
}

pub(crate) fn delete(path: &str) -> Write {
    Write { path: DocumentPath::parse(path).unwrap(), operation: Operation::Delete, precondition: None }
}

pub(crate) fn paths(documents: &[Doc]) -> Vec<&str> {
    documents.iter().map(Doc::path).collect()
}
