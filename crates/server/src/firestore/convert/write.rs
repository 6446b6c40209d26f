use firebowl_firestore::{
    DatabaseName, Error, FieldPath, FieldTransform, Fields, Operation, OwnedValue, Precondition, Result, Transform,
    Write, WriteResult, require,
};
use firebowl_wire::v1::document_transform::field_transform::{ServerValue, TransformType};
use firebowl_wire::v1::precondition::ConditionType;
use firebowl_wire::{Document, Value, v1};

pub(in crate::firestore) fn writes(database: &DatabaseName, writes: Vec<v1::Write>) -> Result<Vec<Write>> {
    let mut converted = Vec::with_capacity(writes.len());
    for sent in writes {
        converted.push(write(database, sent)?);
    }
    Ok(converted)
}

fn write(database: &DatabaseName, write: v1::Write) -> Result<Write> {
    use v1::write::Operation as Sent;
    let v1::Write { operation, update_mask, update_transforms, current_document } = write;
    require!(
        matches!(operation, Some(Sent::Update(_))) || update_mask.is_none() && update_transforms.is_empty(),
        "only an update may specify a document mask or update transforms."
    );
    let (name, operation) = match operation.ok_or_else(|| Error::invalid("empty write operation"))? {
        Sent::Update(document) => {
            let operation = update(&document, update_mask.as_ref(), &update_transforms)?;
            (document.name, operation)
        }
        Sent::Delete(name) => (name, Operation::Delete),
        Sent::Verify(name) => (name, Operation::Verify),
        Sent::Transform(sent) => {
            let transforms = sent.field_transforms.iter().map(transform).collect::<Result<_>>()?;
            (sent.document, Operation::Update { fields: Fields::default(), mask: Some(Vec::new()), transforms })
        }
    };
    Ok(Write { path: database.document(&name)?, operation, precondition: precondition(current_document) })
}

pub(in crate::firestore) fn update(
    document: &Document,
    mask: Option<&v1::DocumentMask>,
    transforms: &[v1::document_transform::FieldTransform],
) -> Result<Operation> {
    let transforms = transforms.iter().map(transform).collect::<Result<_>>()?;
    Ok(Operation::Update { fields: document.contents.parse()?, mask: super::mask(mask)?, transforms })
}

fn transform(sent: &v1::document_transform::FieldTransform) -> Result<FieldTransform> {
    let array = |array: &v1::ArrayValue| {
        let items = array.values.iter().map(Value::parse).collect::<Result<Vec<_>>>()?;
        Ok::<_, Error>(OwnedValue::array(items.iter().map(OwnedValue::view)))
    };
    let transform = match &sent.transform_type {
        Some(TransformType::SetToServerValue(value)) if *value == ServerValue::RequestTime as i32 => {
            Transform::RequestTime
        }
        Some(TransformType::Increment(operand)) => Transform::Increment(operand.parse()?),
        Some(TransformType::Maximum(operand)) => Transform::Maximum(operand.parse()?),
        Some(TransformType::Minimum(operand)) => Transform::Minimum(operand.parse()?),
        Some(TransformType::AppendMissingElements(items)) => Transform::AppendMissing(array(items)?),
        Some(TransformType::RemoveAllFromArray(items)) => Transform::RemoveAll(array(items)?),
        _ => return Err(Error::invalid("Operation type must be specified for field transformation.")),
    };
    Ok(FieldTransform { field: FieldPath::parse(&sent.field_path)?, transform })
}

pub(in crate::firestore) fn precondition(sent: Option<v1::Precondition>) -> Option<Precondition> {
    Some(match sent?.condition_type? {
        ConditionType::Exists(exists) => Precondition::Exists(exists),
        ConditionType::UpdateTime(time) => Precondition::UpdateTime(time.as_micros()),
    })
}

pub(in crate::firestore) fn write_result(result: WriteResult) -> v1::WriteResult {
    v1::WriteResult {
        update_time: result.document.and_then(|doc| super::time(doc.update_time())),
        transform_results: result.transform_results.into_iter().map(Value::from).collect(),
    }
}
