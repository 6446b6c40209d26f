//! `accounts:query`: counting, sorting and paging by offset.

use std::sync::Arc;

use firebowl_auth::{Identifier, User};
use serde_json::json;

use super::{ApiError, Call, Reply, reply};

pub(super) fn query(Call { pool, fields, .. }: &Call) -> Reply {
    let count = |name| {
        let count = fields.integer(name)?.map(usize::try_from).transpose();
        count.map_err(|_| ApiError::InvalidPayload(format!("/{name} must not be negative")))
    };
    let (offset, limit) = (count("offset")?.unwrap_or(0), count("limit")?.filter(|limit| *limit > 0));
    // As in production, only the first expression counts.
    let expression = fields.objects("expression")?.into_iter().next();
    pool.read(|auth, _| {
        let accounts = auth.accounts();
        let only = match &expression {
            None => None,
            Some(by) => match (by.filled("email")?, by.filled("phoneNumber")?, by.filled("userId")?) {
                (Some(email), ..) => Some(accounts.find(&Identifier::email(email))),
                (_, Some(number), _) => Some(accounts.find(&Identifier::phone(number))),
                (_, _, uid) => uid.map(|uid| accounts.get(uid)),
            },
        };
        if fields.flag("returnUserInfo")? == Some(false) {
            let total = only.map_or(accounts.count(), |found| found.iter().count());
            return Ok(json!({"recordsCount": total.to_string()}));
        }
        let mut users: Vec<&Arc<User>> = only.map_or_else(|| accounts.after("").collect(), Vec::from_iter);
        match fields.text("sortBy")? {
            None | Some("SORT_BY_FIELD_UNSPECIFIED" | "USER_ID" | "0" | "1") => {}
            Some("NAME" | "2") => users.sort_by_key(|user| user.display_name.as_deref()),
            Some("CREATED_AT" | "3") => users.sort_by_key(|user| user.created_at_millis),
            Some("LAST_LOGIN_AT" | "4") => users.sort_by_key(|user| user.last_login_at_millis),
            Some("USER_EMAIL" | "5") => users.sort_by_key(|user| user.email.as_deref()),
            Some(_) => {
                let expected = "/sortBy must be USER_ID, NAME, CREATED_AT, LAST_LOGIN_AT or USER_EMAIL";
                return Err(ApiError::InvalidPayload(expected.to_owned()));
            }
        }
        if matches!(fields.text("order")?, Some("DESC" | "2")) {
            users.reverse();
        }
        let page = users.into_iter().skip(offset).take(limit.unwrap_or(usize::MAX));
        let page: Vec<_> = page.map(|user| reply::user_for_admin(user, pool.tenant())).collect();
        Ok(json!({"recordsCount": page.len().to_string(), "userInfo": page}))
    })
}
