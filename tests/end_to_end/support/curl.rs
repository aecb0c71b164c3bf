use serde_json::Value;

use super::{Project, assert_contains};

/// What curl got.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: String,
    pub body: Vec<u8>,
}

impl Project {
    /// `arguments` are as a shell takes them.
    pub fn curl(&self, arguments: &str) -> Answer {
        let status =
            self.run(&format!(": >body; curl -sS -D headers -o body -w '%{{http_code}}' {arguments}")).unwrap();
        let read = |name| std::fs::read(self.path(name)).unwrap();
        Answer {
            status: status.parse().unwrap(),
            headers: String::from_utf8(read("headers")).unwrap(),
            body: read("body"),
        }
    }
}

impl Answer {
    #[track_caller]
    pub fn text(&self) -> &str {
        let text = std::str::from_utf8(&self.body).unwrap();
        assert_eq!(self.status, 200, "{text}");
        text
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, reason: &str, part: &str) -> Value {
        let error: Value = serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{self:?}"));
        assert_eq!((self.status, error["reason"].as_str()), (status, Some(reason)), "{error}");
        assert_contains(&self.headers, "application/json; charset=utf-8");
        assert_contains(error["message"].as_str().unwrap(), part);
        error
    }
}
