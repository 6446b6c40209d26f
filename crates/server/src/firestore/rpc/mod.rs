//! The methods of `google.firestore.v1.Firestore`, each as a function from its request to its replies.

mod documents;
mod explain;
mod listen;
mod queries;
mod transactions;
mod writes;

pub(super) use self::documents::{batch_get_documents, get_document, list_collection_ids, list_documents};
pub(super) use self::listen::listen;
pub(super) use self::queries::{partition_query, run_aggregation_query, run_query};
pub(super) use self::transactions::{begin_transaction, rollback};
pub(super) use self::writes::{batch_write, commit, create_document, delete_document, update_document, write};
