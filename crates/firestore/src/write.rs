//! Staging a commit: what its writes would leave, worked out without changing anything.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::value::{Editor, check_document};
use crate::{
    Change, Code, DatabaseName, Doc, DocumentPath, Error, FieldPath, FieldTransform, Fields, Map, OwnedValue, Result,
    Store, Transform, limits, require,
};

/// A write of a few bytes copies its whole document, and a transform its whole field. This bounds the bytes that one
/// commit copies by going back to the same ones.
const MOST_REWORKED: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct Write {
    pub path: DocumentPath,
    pub operation: Operation,
    pub precondition: Option<Precondition>,
}

#[derive(Debug, Clone)]
pub enum Operation {
    /// With no mask, `fields` replace the document's. The transforms come after.
    Update {
        fields: Fields,
        mask: Option<Vec<FieldPath>>,
        transforms: Vec<FieldTransform>,
    },
    Delete,
    /// Only checks the precondition. The web SDK's transactions send one for each document that they only read.
    Verify,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precondition {
    Exists(bool),
    /// Zero stands for a missing document.
    UpdateTime(i64),
}

#[derive(Debug, Clone, Default)]
pub struct WriteResult {
    /// What the write leaves.
    pub document: Option<Doc>,
    pub transform_results: Vec<OwnedValue>,
}

/// What all the writes of a commit to one document amount to. Rules judge this, once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Verify,
    Create,
    Update,
    Delete,
}

#[derive(Debug)]
pub struct Touched<'a> {
    pub path: &'a DocumentPath,
    pub intent: Intent,
    pub before: Option<Doc>,
    pub after: Option<Doc>,
    transforms: usize,
}

#[derive(Debug)]
pub struct Staged<'a> {
    /// In the order of each document's first write.
    pub touched: Vec<Touched<'a>>,
    pub results: Vec<WriteResult>,
    /// The first precondition that failed. Staging goes on past it, because a denial must come first: it reveals less.
    pub failure: Option<Error>,
    positions: HashMap<&'a str, usize>,
}

impl Write {
    pub fn uses_request_time(&self) -> bool {
        self.transforms().iter().any(|transform| matches!(transform.transform, Transform::RequestTime))
    }

    fn transforms(&self) -> &[FieldTransform] {
        match &self.operation {
            Operation::Update { transforms, .. } => transforms,
            _ => &[],
        }
    }
}

impl<'a> Staged<'a> {
    pub fn new(
        database: &DatabaseName,
        store: &Store,
        writes: &'a [Write],
        version: i64,
        request_time: i64,
    ) -> Result<Self> {
        let mut touched: Vec<Touched<'a>> = Vec::with_capacity(writes.len());
        let mut positions = HashMap::with_capacity_and_hasher(writes.len(), Default::default());
        let (mut results, mut failure, mut reworked) = (Vec::with_capacity(writes.len()), None, 0);
        for write in writes {
            let position = *positions.entry(&*write.path).or_insert_with(|| {
                let before = store.get(&write.path).cloned();
                touched.push(Touched {
                    path: &write.path,
                    intent: Intent::Verify,
                    after: before.clone(),
                    before,
                    transforms: 0,
                });
                touched.len() - 1
            });
            let Some(document) = touched.get_mut(position) else { continue };
            failure =
                failure.or_else(|| write.precondition?.check(database, &write.path, document.after.as_ref()).err());
            results.push(document.stage(database, write, version, request_time, &mut reworked)?);
        }
        Ok(Self { touched, results, failure, positions })
    }

    /// The document at `path` if the commit touches it: `Some(None)` when it leaves none there.
    pub fn after(&self, path: &str) -> Option<Option<&Doc>> {
        Some(self.touched.get(*self.positions.get(path)?)?.after.as_ref())
    }

    pub fn changes(&self) -> Vec<Change> {
        let changed = self.touched.iter().filter(|document| document.before != document.after);
        changed.map(|document| Change { old: document.before.clone(), new: document.after.clone() }).collect()
    }
}

impl Touched<'_> {
    fn stage(
        &mut self,
        database: &DatabaseName,
        write: &Write,
        version: i64,
        request_time: i64,
        reworked: &mut usize,
    ) -> Result<WriteResult> {
        let mut transform_results = Vec::new();
        match &write.operation {
            Operation::Verify => {}
            Operation::Delete => (self.intent, self.after) = (Intent::Delete, None),
            Operation::Update { fields, mask, transforms } => {
                if self.intent != Intent::Verify && mask.is_some() {
                    charge(reworked, self.after.as_ref().map_or(0, Doc::weight))?;
                }
                self.intent = self.intent_of_update(write.precondition)?;
                self.count_transforms(transforms)?;
                let edited;
                let fields = if mask.is_none() && transforms.is_empty() {
                    fields
                } else {
                    let stored = self.after.as_ref().map(Doc::fields).unwrap_or_default();
                    let mut editor = Editor::new(if mask.is_some() { stored } else { fields.view() });
                    mask.iter().for_each(|mask| editor.copy(fields.view(), mask));
                    let mut transformed = BTreeSet::new();
                    for FieldTransform { field, transform } in transforms {
                        let stored = editor.get(field);
                        if !transformed.insert(field) {
                            charge(reworked, stored.as_ref().map_or(0, OwnedValue::size))?;
                        }
                        let value = transform.apply(stored.as_ref().map(OwnedValue::view), request_time)?;
                        transform_results.push(transform.result(&value));
                        editor.set(field, value);
                    }
                    edited = editor.finish();
                    &edited
                };
                check_document(database, self.path, fields.view())?;
                self.after = Some(self.version_with(fields.view(), version));
            }
        }
        Ok(WriteResult { document: self.after.clone(), transform_results })
    }

    /// A write that changes nothing keeps the stored document, and so its update time.
    fn version_with(&self, fields: Map<'_>, version: i64) -> Doc {
        match self.before.as_ref().filter(|_| self.after.is_some()) {
            Some(before) if before.fields() == fields => before.clone(),
            _ => Doc::new(self.path, fields, self.after.as_ref().map_or(version, Doc::create_time), version),
        }
    }

    fn intent_of_update(&self, precondition: Option<Precondition>) -> Result<Intent> {
        let expects_one =
            precondition.map(|it| !matches!(it, Precondition::Exists(false) | Precondition::UpdateTime(0)));
        let replaces = match self.intent {
            Intent::Create | Intent::Update => return Ok(self.intent),
            Intent::Verify => expects_one.unwrap_or(self.before.is_some()),
            Intent::Delete => {
                require!(expects_one != Some(true), "Cannot delete then update an entity in the same request.");
                self.before.is_some()
            }
        };
        Ok(if replaces { Intent::Update } else { Intent::Create })
    }

    fn count_transforms(&mut self, transforms: &[FieldTransform]) -> Result<()> {
        self.transforms += transforms.len();
        let limit = limits::TRANSFORMS_PER_DOCUMENT;
        require!(self.transforms <= limit, "A commit may apply at most {limit} field transforms to one document.");
        let fields: BTreeSet<&FieldPath> = transforms.iter().map(|transform| &transform.field).collect();
        for (outer, next) in fields.iter().zip(fields.iter().skip(1)) {
            let nested = next.segments().starts_with(outer.segments());
            require!(!nested, "Cannot transform property {outer} and its nested property at the same time.");
        }
        require!(!fields.iter().any(|field| field.is_name()), "Cannot transform the property __name__.");
        Ok(())
    }
}

fn charge(reworked: &mut usize, bytes: usize) -> Result<()> {
    *reworked += bytes;
    require!(
        *reworked <= MOST_REWORKED,
        "Transaction too big. Decrease transaction size. It changes a large document many times: merge those writes."
    );
    Ok(())
}

impl Precondition {
    fn check(self, database: &DatabaseName, path: &str, stored: Option<&Doc>) -> Result<()> {
        let name = || database.document_name(path);
        let (code, message) = match (self, stored.map_or(0, Doc::update_time)) {
            (Self::Exists(true), 0) => (Code::NotFound, format!("No document to update: {}", name())),
            (Self::Exists(false), 1..) => (Code::AlreadyExists, format!("Document already exists: {}", name())),
            (Self::UpdateTime(required), stored) if required != stored => (
                Code::FailedPrecondition,
                format!("the stored version ({stored}) does not match the required base version ({required})"),
            ),
            _ => return Ok(()),
        };
        Err(Error::new(code, message))
    }
}
