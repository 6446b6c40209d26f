//! The listen stream.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use firebowl_firestore::{DatabaseName, Delta, Error, FieldPath, Query, Result, Target, require};
use firebowl_sandbox::firestore::{Listener, Notice, Subscribe};
use firebowl_wire::v1::listen_request::TargetChange as Command;
use firebowl_wire::v1::listen_response::ResponseType;
use firebowl_wire::v1::target::{ResumeType, TargetType, query_target};
use firebowl_wire::v1::target_change::TargetChangeType as Kind;
use firebowl_wire::v1::{self, ListenRequest, ListenResponse};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};

use super::queries::no_query;
use crate::firestore::call::Call;
use crate::firestore::{convert, status};

/// Server SDKs reconnect a stream that has been silent for two minutes.
const HEARTBEAT: Duration = Duration::from_secs(30);

/// The fields to send, for each target that selects some.
type Projections = Arc<std::collections::HashMap<i32, Vec<FieldPath>>>;

struct Session<Requests> {
    call: Call,
    requests: Requests,
    /// Opened by the first request, which names the database.
    listener: Option<Listener>,
    projections: Projections,
    last_assigned_id: i32,
}

pub(in crate::firestore) fn listen(
    call: Call,
    requests: impl Stream<Item = Result<ListenRequest>> + Send + Unpin + 'static,
) -> impl Stream<Item = Result<ListenResponse>> + Send + 'static {
    let session = Session { call, requests, listener: None, projections: Projections::default(), last_assigned_id: 0 };
    let batches = stream::try_unfold(session, async |mut session| {
        let (Some(notices), Some(listener)) = (session.next().await?, &session.listener) else {
            return Ok::<_, Error>(None);
        };
        let (database, projections) = (listener.database().name().clone(), session.projections.clone());
        let replies = stream::iter(notices).map(move |notice| Ok(reply(&database, &projections, notice)));
        Ok(Some((replies, session)))
    });
    batches.try_flatten()
}

impl<Requests: Stream<Item = Result<ListenRequest>> + Unpin> Session<Requests> {
    /// `None` once the client has ended the stream.
    async fn next(&mut self) -> Result<Option<Vec<Notice>>> {
        let request = match &mut self.listener {
            None => self.requests.try_next().await?,
            Some(listener) => tokio::select! {
                biased;
                request = self.requests.try_next() => request?,
                notices = listener.changes() => return notices.map(Some),
                () = tokio::time::sleep(HEARTBEAT) => return listener.heartbeat().map(Some),
            },
        };
        let Some(request) = request else { return Ok(None) };
        let listener = match &mut self.listener {
            Some(listener) => listener,
            unopened => unopened.insert(self.call.database(&request.database)?.listen(self.call.caller.clone())),
        };
        match request.target_change {
            None => Ok(Vec::new()),
            Some(Command::RemoveTarget(id)) => listener.remove(id),
            Some(Command::AddTarget(target)) => {
                self.last_assigned_id += i32::from(target.target_id == 0);
                let id = if target.target_id == 0 { self.last_assigned_id } else { target.target_id };
                let subscribe = subscribe(listener.database().name(), target).map(|(subscribe, projection)| {
                    let projections = Arc::make_mut(&mut self.projections);
                    projections.remove(&id);
                    projections.extend(projection.map(|fields| (id, fields)));
                    subscribe
                });
                listener.add(id, subscribe).await
            }
        }
        .map(Some)
    }
}

fn subscribe(database: &DatabaseName, sent: v1::Target) -> Result<(Subscribe, Option<Vec<FieldPath>>)> {
    let (target, projection) = match sent.target_type {
        None => return Err(Error::invalid("A target needs a query or documents.")),
        Some(TargetType::Documents(target)) => {
            let distinct: HashSet<_> = target.documents.iter().collect();
            (Target::Documents(distinct.into_iter().map(|name| database.document(name)).collect::<Result<_>>()?), None)
        }
        Some(TargetType::Query(target)) => {
            let query_target::QueryType::StructuredQuery(query) = target.query_type.ok_or_else(no_query)?;
            require!(query.find_nearest.is_none(), "A FindNearest query cannot be listened to.");
            let planned = Query::new(database, convert::query_spec(database, &target.parent, &query)?)?;
            (Target::Query(Arc::new(planned)), convert::projection(&query)?)
        }
    };
    let resume = match sent.resume_type {
        // Another server's token stands for a time that this one never saw, so the target starts afresh.
        Some(ResumeType::ResumeToken(token)) if !token.is_empty() => {
            Some(token.try_into().map_or(i64::MIN, i64::from_be_bytes))
        }
        Some(ResumeType::ReadTime(time)) => Some(time.as_micros()),
        _ => None,
    };
    Ok((Subscribe { target, resume, once: sent.once }, projection))
}

fn reply(database: &DatabaseName, projections: &Projections, notice: Notice) -> ListenResponse {
    let change = |kind: Kind, id: Option<i32>, time: Option<i64>| v1::TargetChange {
        target_change_type: kind.into(),
        target_ids: id.into_iter().collect(),
        resume_token: time.map(|time| time.to_be_bytes().into()).unwrap_or_default(),
        read_time: time.and_then(convert::time),
        cause: None,
    };
    let document = |id, doc| Some(convert::document(database, doc, projections.get(&id).map(Vec::as_slice)));
    let deleted = |id, path: &str, time| {
        let (document, read_time) = (database.document_name(path), convert::time(time));
        ResponseType::DocumentDelete(v1::DocumentDelete { document, removed_target_ids: vec![id], read_time })
    };
    let response_type = Some(match notice {
        Notice::Added(id) => ResponseType::TargetChange(change(Kind::Add, Some(id), None)),
        Notice::Reset(id) => ResponseType::TargetChange(change(Kind::Reset, Some(id), None)),
        Notice::Current(id, time) => ResponseType::TargetChange(change(Kind::Current, Some(id), Some(time))),
        Notice::Consistent(time) => ResponseType::TargetChange(change(Kind::NoChange, None, Some(time))),
        Notice::Removed(id, cause) => ResponseType::TargetChange(v1::TargetChange {
            cause: cause.map(status::embedded),
            ..change(Kind::Remove, Some(id), None)
        }),
        Notice::Count(target_id, count) => {
            ResponseType::Filter(v1::ExistenceFilter { target_id, count: count as i32, unchanged_names: None })
        }
        Notice::Absent(id, path, time) => deleted(id, &path, time),
        Notice::Changed(id, Delta::Deleted(doc), time) => deleted(id, doc.path(), time),
        Notice::Changed(id, Delta::Result(doc), _) => ResponseType::DocumentChange(v1::DocumentChange {
            document: document(id, doc),
            target_ids: vec![id],
            removed_target_ids: vec![],
        }),
        Notice::Changed(id, Delta::Left(doc), _) => ResponseType::DocumentChange(v1::DocumentChange {
            document: document(id, doc),
            target_ids: vec![],
            removed_target_ids: vec![id],
        }),
        Notice::Changed(id, Delta::Displaced(doc), time) => {
            let (document, read_time) = (database.document_name(doc.path()), convert::time(time));
            ResponseType::DocumentRemove(v1::DocumentRemove { document, removed_target_ids: vec![id], read_time })
        }
    });
    ListenResponse { response_type }
}
