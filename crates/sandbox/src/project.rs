/// One project's data, in every service.
pub struct Project {
    id: String,
}

impl Project {
    pub(crate) fn new(id: &str) -> Self {
        Self { id: id.to_owned() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}
