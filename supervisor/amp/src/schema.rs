//! Generates JSON Schemas from our types, and checks documents against them in words an author can act on.

use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Enough to fix a document by, and a bound on what a hostile one can make us say.
const MAX_ISSUES: usize = 100;

/// One fault in a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Issue {
    /// Such as `capabilities[0].kind`; empty for the document itself.
    pub path: String,
    /// What is wrong there.
    pub message: String,
}

impl Issue {
    /// The fault of the member at `path`.
    pub fn new(path: impl Into<String>, message: impl fmt::Display) -> Self {
        Self { path: path.into(), message: message.to_string() }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.path.is_empty() { "" } else { ": " };
        f.write_str(&crate::text::line(&format!("{}{colon}{}", self.path, self.message)))
    }
}

/// All of `issues` on one line.
pub fn summary(issues: &[Issue]) -> String {
    issues.iter().map(Issue::to_string).collect::<Vec<_>>().join("; ")
}

/// The schema of `T`, with no `$ref`, which some agent CLIs drop, and with optional meaning absent, not null.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(RecursiveTransform(tidy)).into_generator().into_root_schema_for::<T>().to_value()
}

fn tidy(schema: &mut Schema) {
    let Some(keys) = schema.as_object_mut() else { return };
    if keys.get("format").is_some_and(|format| format != "date-time" && format != "uri") {
        keys.remove("format");
    }
    if keys.get("default").is_some_and(Value::is_null) {
        keys.remove("default");
    }
    if keys.remove("x-nullable").is_some() {
        return;
    }
    if let Some(Value::Array(members)) = keys.get_mut("enum") {
        members.retain(|member| !member.is_null());
    }
    if let Some(Value::Array(types)) = keys.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        keys.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(choices)) = keys.get("anyOf")
        && let [Value::Object(only), null] = &choices[..]
        && null["type"] == "null"
    {
        let only = only.clone();
        keys.remove("anyOf");
        for (key, value) in only {
            keys.entry(key).or_insert(value);
        }
    }
}

/// Checks `document` against `schema`, then reads it as `T`.
pub fn read<T: DeserializeOwned>(schema: &Value, document: &Value) -> Result<T, Vec<Issue>> {
    let issues = check(schema, document).map_err(|fault| vec![Issue::new("", fault)])?;
    if !issues.is_empty() {
        return Err(issues);
    }
    read_unchecked(document.clone())
}

/// Reads a document that has passed its schema before, without compiling that schema again.
pub(crate) fn read_unchecked<T: DeserializeOwned>(mut document: Value) -> Result<T, Vec<Issue>> {
    make_whole_numbers_integers(&mut document);
    serde_path_to_error::deserialize(document)
        .map_err(|error| vec![Issue::new(error.path().to_string(), error.inner())])
}

/// To JSON Schema `1.0` is an integer, and to serde it is not.
fn make_whole_numbers_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Object(members) => members.values_mut().for_each(make_whole_numbers_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 2f64.powi(53)) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

/// The faults of `document`, or `Err` if `schema` is no schema. Nothing is fetched for a `$ref`.
pub fn check(schema: &Value, document: &Value) -> Result<Vec<Issue>, String> {
    let validator = jsonschema::options()
        .should_validate_formats(true)
        .with_format("date-time", |text: &str| crate::time::parse(text).is_ok())
        .build(schema)
        .map_err(|error| shorten(&error.to_string()))?;
    let mut issues = Vec::new();
    for error in validator.iter_errors(document).take(MAX_ISSUES) {
        describe(&error, schema, document, &mut issues);
    }
    issues.dedup_by(|later, earlier| later.path == earlier.path && later.message == earlier.message);
    issues.truncate(MAX_ISSUES);
    Ok(issues)
}

/// Like [`check`], for a schema that a package wrote. A few lines of `$ref` can describe endless work, so the
/// references are counted, and the check is abandoned at a deadline.
pub fn check_foreign(schema: &Value, document: &Value) -> Result<Vec<Issue>, String> {
    const MAX_REFERENCES: usize = 500;
    const DEADLINE: Duration = Duration::from_secs(2);
    let text = schema.to_string();
    if ["\"$ref\"", "\"$dynamicRef\"", "\"$recursiveRef\""].map(|key| text.matches(key).count()).iter().sum::<usize>()
        > MAX_REFERENCES
    {
        return Err(format!("it has more than {MAX_REFERENCES} references, which is the limit"));
    }
    let (schema, document) = (schema.clone(), document.clone());
    let (answer, answered) = mpsc::channel();
    let checker = thread::Builder::new().stack_size(256 << 20);
    checker.spawn(move || answer.send(check(&schema, &document))).map_err(|error| error.to_string())?;
    answered.recv_timeout(DEADLINE).map_err(|_| format!("applying it takes over {} seconds", DEADLINE.as_secs()))?
}

fn describe(error: &ValidationError<'_>, schema: &Value, document: &Value, issues: &mut Vec<Issue>) {
    let path = dotted(error.instance_path().as_str(), document);
    let found = || shorten(&error.instance().to_string());
    let broken = error.schema_path().as_str().rsplit_once('/').and_then(|(holder, _)| schema.pointer(holder));
    let message = match error.kind() {
        ValidationErrorKind::OneOfNotValid { context } | ValidationErrorKind::AnyOf { context } => {
            if let Some(untagged) = broken.and_then(|broken| missing_tag(broken, error.instance(), &path)) {
                return issues.push(untagged);
            }
            // Each choice is tagged by a constant; the one whose tag fits is the one that was meant.
            let meant: Vec<_> = context.iter().filter(|faults| !faults.iter().any(|f| tag(f).is_some())).collect();
            let tags: Vec<_> = context.iter().flatten().filter_map(|fault| Some((fault, tag(fault)?))).collect();
            match (&meant[..], tags.first()) {
                ([faults], _) => return faults.iter().for_each(|fault| describe(fault, schema, document, issues)),
                ([], Some((first, _))) => {
                    let words = list(tags.iter().map(|(_, word)| *word));
                    let message = format!("{} is not one of {words}", shorten(&first.instance().to_string()));
                    return issues.push(Issue::new(dotted(first.instance_path().as_str(), document), message));
                }
                _ => {
                    let mut reasons = Vec::new();
                    let firsts = context.iter().filter_map(|faults| faults.first());
                    firsts.for_each(|fault| describe(fault, schema, document, &mut reasons));
                    let mut reasons: Vec<String> = reasons.iter().take(8).map(Issue::to_string).collect();
                    reasons.dedup();
                    format!("fits none of the allowed forms ({})", reasons.join("; or "))
                }
            }
        }
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let known = broken.and_then(|broken| broken["properties"].as_object());
            let known: Vec<&str> = known.into_iter().flat_map(|known| known.keys()).map(String::as_str).collect();
            let hint =
                if known.is_empty() { String::new() } else { format!("; the keys here are {}", known.join(", ")) };
            let unknown = unexpected.iter().take(MAX_ISSUES);
            return issues
                .extend(unknown.map(|key| Issue::new(member(&path, key), format!("is not a known key{hint}"))));
        }
        ValidationErrorKind::Required { property } => {
            return issues.push(Issue::new(member(&path, property.as_str().unwrap_or_default()), "is required"));
        }
        ValidationErrorKind::Enum { options } => {
            format!("{} is not one of {}", found(), list(options.as_array().into_iter().flatten()))
        }
        ValidationErrorKind::Constant { expected_value } => format!("is {}, and must be {expected_value}", found()),
        ValidationErrorKind::MinLength { limit: 1 } | ValidationErrorKind::MinItems { limit: 1 } => {
            "must not be empty".into()
        }
        _ => {
            let example = broken.and_then(|broken| broken["examples"].get(0));
            let hint = example.map(|example| format!("; write it like {}", shorten(&example.to_string())));
            format!("{}{}", error.masked_with(found()), hint.unwrap_or_default())
        }
    };
    issues.push(Issue::new(path, message));
}

/// The issue with an object that does not say which of the choices of `schema` it is.
fn missing_tag(schema: &Value, instance: &Value, path: &str) -> Option<Issue> {
    let choices = schema.get("oneOf").or(schema.get("anyOf"))?.as_array()?;
    let (key, _) = choices.first()?["properties"].as_object()?.iter().find(|(_, of)| of.get("const").is_some())?;
    let words: Option<Vec<&Value>> = choices.iter().map(|choice| choice["properties"][key].get("const")).collect();
    let message = format!("is required, and is one of {}", list(words?.into_iter()));
    (!instance.as_object()?.contains_key(key)).then(|| Issue::new(member(path, key), message))
}

fn tag<'a>(fault: &'a ValidationError<'_>) -> Option<&'a Value> {
    match fault.kind() {
        ValidationErrorKind::Constant { expected_value } => Some(expected_value),
        _ => None,
    }
}

fn list<'a>(words: impl Iterator<Item = &'a Value>) -> String {
    words.map(|word| word.as_str().map_or_else(|| word.to_string(), String::from)).collect::<Vec<_>>().join(", ")
}

fn member(path: &str, key: &str) -> String {
    if path.is_empty() { shorten(key) } else { format!("{path}.{}", shorten(key)) }
}

/// Turns the pointer `/a/0/b` into `a[0].b`.
fn dotted(pointer: &str, document: &Value) -> String {
    let (mut path, mut at) = (String::new(), document);
    for step in pointer.split('/').skip(1) {
        let key = step.replace("~1", "/").replace("~0", "~");
        (path, at) = match key.parse::<usize>() {
            Ok(index) if at.is_array() => (format!("{path}[{index}]"), &at[index]),
            _ => (member(&path, &key), &at[&key]),
        };
    }
    path
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
