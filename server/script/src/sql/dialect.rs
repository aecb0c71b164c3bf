//! The kinds of SQL.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Sqlite,
    Postgres,
    /// And MariaDB.
    Mysql,
    Oracle,
    SqlServer,
}

/// How placeholders are written.
#[derive(Clone, Copy)]
pub enum Marks {
    Numbered(char),
    Plain,
}

impl Marks {
    /// The `number`th, from 1. The space keeps it apart from a word that follows.
    pub fn write(self, number: usize, sql: &mut String) {
        match self {
            Self::Numbered(sign) => {
                sql.push(sign);
                sql.push_str(itoa::Buffer::new().format(number));
            }
            Self::Plain => sql.push('?'),
        }
        sql.push(' ');
    }
}

impl Dialect {
    /// As ODI names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
            Self::Mysql => "MySQL",
            Self::Oracle => "Oracle",
            Self::SqlServer => "Microsoft SQL Server",
        }
    }

    pub fn marks(self) -> Marks {
        match self {
            Self::Postgres => Marks::Numbered('$'),
            Self::Sqlite => Marks::Numbered('?'),
            _ => Marks::Plain,
        }
    }

    /// In SQLite, an unknown name in double quotes would be taken for a string.
    pub fn quote(self, name: &str) -> String {
        let (open, close) = match self {
            Self::Mysql | Self::Sqlite => ('`', "`"),
            Self::SqlServer => ('[', "]"),
            Self::Postgres | Self::Oracle => ('"', "\""),
        };
        format!("{open}{}{close}", name.replace(close, &close.repeat(2)))
    }

    /// The name that the database makes of one without quotes.
    pub fn fold(self, name: &str) -> String {
        match self {
            Self::Postgres => name.to_ascii_lowercase(),
            Self::Oracle => name.to_uppercase(),
            _ => name.to_owned(),
        }
    }

    /// Whether making a table commits the open transaction.
    pub fn commits_definitions(self) -> bool {
        matches!(self, Self::Mysql | Self::Oracle)
    }
}
