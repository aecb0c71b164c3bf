//! The type that a new column gets.

use arrow::datatypes::{DataType, Field};
use lenswork_script::sql::Dialect;

/// The key in a text field's metadata that says what its database had: `json`, `uuid` or `decimal(p,s)`.
pub const ORIGINAL_TYPE: &str = "lenswork.type";

/// One that holds every value of the field exactly. A key must be short enough for an index.
pub fn type_for(field: &Field, is_key: bool, dialect: Dialect) -> Result<String, String> {
    // Each row has SQLite's, PostgreSQL's, MySQL's, Oracle's and SQL Server's.
    let original = field.metadata().get(ORIGINAL_TYPE).map_or("", String::as_str);
    let by_dialect: [&str; 5] = match field.data_type() {
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) if *scale >= 0 => {
            return Ok(decimal((*precision).into(), *scale as u32, dialect));
        }
        DataType::UInt64 => return Ok(decimal(20, 0, dialect)),
        _ if let Some((precision, scale)) = size_of_decimal(original) => return Ok(decimal(precision, scale, dialect)),
        _ if original == "decimal" && dialect == Dialect::Postgres => ["numeric"; 5],
        _ if original == "uuid" => ["text", "uuid", "char(36)", "varchar2(36)", "uniqueidentifier"],
        _ if original == "jsonb" => ["text", "jsonb", "json", "clob", "nvarchar(max)"],
        nested if original == "json" || nested.is_nested() => ["text", "json", "json", "clob", "nvarchar(max)"],
        text if (text.is_string() || text.is_null()) && is_key => [
            "text",
            "text",
            "varchar(255) character set utf8mb4 /*M! collate utf8mb4_nopad_bin */ /*!80017 collate utf8mb4_0900_bin */",
            "varchar2(1000 char)",
            "nvarchar(255) collate Latin1_General_BIN2",
        ],
        text if text.is_string() || text.is_null() => {
            ["text", "text", "longtext character set utf8mb4", "varchar2(4000 char)", "nvarchar(max)"]
        }
        whole if whole.is_integer() => ["bigint", "bigint", "bigint", "number(19)", "bigint"],
        real if real.is_floating() => ["real", "double precision", "double", "binary_double", "float"],
        bytes if bytes.is_binary() && is_key => ["blob", "bytea", "varbinary(255)", "raw(2000)", "varbinary(255)"],
        bytes if bytes.is_binary() => ["blob", "bytea", "longblob", "blob", "varbinary(max)"],
        DataType::Boolean => ["boolean", "boolean", "boolean", "number(1)", "bit"],
        DataType::Date32 | DataType::Date64 => ["date"; 5],
        DataType::Time32(_) | DataType::Time64(_) => ["text", "time", "time(6)", "varchar2(18)", "time(6)"],
        DataType::Timestamp(_, None) => ["timestamp", "timestamp", "datetime(6)", "timestamp(6)", "datetime2(6)"],
        DataType::Timestamp(_, Some(_)) => {
            ["timestamptz", "timestamptz", "datetime(6)", "timestamp(6) with time zone", "datetimeoffset(6)"]
        }
        other => {
            return Err(format!(
                "the field `{}` has the type {other}, which no column can hold; cast it",
                field.name()
            ));
        }
    };
    Ok(by_dialect[dialect as usize].to_owned())
}

fn size_of_decimal(name: &str) -> Option<(u32, u32)> {
    let (precision, scale) = name.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
    Some((precision.parse().ok()?, scale.parse().ok()?))
}

/// Text, where the database's numbers have too few digits.
fn decimal(precision: u32, scale: u32, dialect: Dialect) -> String {
    match dialect {
        Dialect::Sqlite if precision > 15 => "text".to_owned(),
        Dialect::Mysql if precision > 65 || scale > 30 => "text".to_owned(),
        Dialect::Oracle | Dialect::SqlServer if precision > 38 => format!("varchar({})", precision + 3),
        _ => format!("decimal({precision},{scale})"),
    }
}
