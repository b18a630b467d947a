//! From Hadoop's settings to those of the `object_store` crate.

use std::collections::BTreeMap;

use firesteel_plan::sources::Options;
use firesteel_plan::{Error, Result, Settings};

use super::Location;

/// Settings that change who acts or how objects are stored, and so cannot be passed over.
const UNBUILT_S3: [&str; 4] =
    ["assumed.role.arn", "encryption.algorithm", "server-side-encryption-algorithm", "acl.default"];
/// The credential providers that amount to: the keys in the settings, or else those of the environment.
const USUAL_PROVIDERS: [&str; 8] =
    ["Simple", "Temporary", "Environment", "Default", "IAMInstance", "InstanceProfile", "Container", "WebIdentity"];

/// Holds secrets, and so is not `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Configuration {
    pub service: Service,
    /// By `object_store`'s names.
    pub values: BTreeMap<&'static str, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Service {
    S3,
    Google,
    Azure,
}

type Values = Vec<(&'static str, Option<String>)>;

pub fn of(location: &Location, options: &Options, settings: &Settings) -> Result<Configuration> {
    let get = |key: &str| {
        let setting = || settings.get(key).or_else(|| settings.get(&format!("spark.hadoop.{key}")));
        options
            .get(&key.to_lowercase())
            .map(String::as_str)
            .or_else(setting)
            .filter(|value| !value.is_empty())
            .map(str::to_owned)
    };
    let (service, values) = match location.scheme {
        "gs" => (Service::Google, google(location.authority, &get)),
        scheme if scheme.starts_with("s3") => (Service::S3, s3(location.authority, &get)?),
        _ => (Service::Azure, azure(location.authority, &get)?),
    };
    Ok(Configuration { service, values: values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect() })
}

fn s3(bucket: &str, get: &dyn Fn(&str) -> Option<String>) -> Result<Values> {
    let get = |name: &str| get(&format!("fs.s3a.bucket.{bucket}.{name}")).or_else(|| get(&format!("fs.s3a.{name}")));
    if let Some(name) = UNBUILT_S3.iter().find(|name| get(name).is_some()) {
        return Err(Error::not_built(format_args!("the setting fs.s3a.{name}")));
    }
    let providers = get("aws.credentials.provider").unwrap_or_default();
    let is_anonymous = providers.contains("Anonymous") && get("access.key").is_none();
    let is_known = |provider: &str| USUAL_PROVIDERS.iter().chain(&["Anonymous"]).any(|known| provider.contains(known));
    if let Some(provider) = providers.split_terminator(',').find(|provider| !is_known(provider)) {
        return Err(Error::not_built(format_args!("the credential provider {provider}")));
    }
    let is = |name: &str, value: &str| get(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let is_virtual_host = !is("path.style.access", "true") && !bucket.contains('.');
    let endpoint = get("endpoint").map(|endpoint| {
        let default_scheme = if is("connection.ssl.enabled", "false") { "http" } else { "https" };
        let (scheme, host) = endpoint.split_once("://").unwrap_or((default_scheme, &endpoint));
        // An address cannot have the bucket's name put before it.
        let is_address = host.starts_with(|c: char| c.is_ascii_digit() || c == '[') || host.starts_with("localhost");
        let prefix = if is_virtual_host && !is_address { format!("{bucket}.") } else { String::new() };
        (format!("{scheme}://{prefix}{}", host.trim_end_matches('/')), !prefix.is_empty(), scheme == "http")
    });
    Ok(vec![
        ("bucket", Some(bucket.to_owned())),
        ("access_key_id", get("access.key")),
        ("secret_access_key", get("secret.key")),
        ("session_token", get("session.token")),
        ("region", get("endpoint.region")),
        ("skip_signature", is_anonymous.then(|| "true".to_owned())),
        ("request_payer", get("requester.pays.enabled")),
        ("virtual_hosted_style_request", endpoint.as_ref().map(|(_, is_virtual, _)| is_virtual.to_string())),
        ("allow_http", endpoint.as_ref().map(|(.., is_http)| is_http.to_string())),
        ("endpoint", endpoint.map(|(url, ..)| url)),
    ])
}

fn google(bucket: &str, get: &dyn Fn(&str) -> Option<String>) -> Values {
    let get = |name: &str| get(&format!("fs.gs.{name}")).or_else(|| get(&format!("google.cloud.{name}")));
    vec![
        ("bucket", Some(bucket.to_owned())),
        ("service_account", get("auth.service.account.json.keyfile")),
        ("skip_signature", get("auth.type").map(|kind| (kind == "UNAUTHENTICATED").to_string())),
    ]
}

/// `authority` is `container@account.dfs.core.windows.net`, or the same with `blob`.
fn azure(authority: &str, get: &dyn Fn(&str) -> Option<String>) -> Result<Values> {
    let parts = authority.split_once('@').and_then(|(container, host)| Some((container, host, host.split_once('.')?)));
    let Some((container, host, (account, "dfs.core.windows.net" | "blob.core.windows.net"))) = parts else {
        return Err(Error::not_built("Azure URLs other than container@account.dfs.core.windows.net"));
    };
    let get = |name: &str| get(&format!("fs.azure.{name}.{host}")).or_else(|| get(&format!("fs.azure.{name}")));
    let tenant = get("account.oauth2.client.endpoint").and_then(|url| url.split('/').nth(3).map(str::to_owned));
    Ok(vec![
        ("container_name", Some(container.to_owned())),
        ("account_name", Some(account.to_owned())),
        ("account_key", get("account.key")),
        ("sas_key", get("sas.fixed.token").or_else(|| get(&format!("sas.{container}")))),
        ("client_id", get("account.oauth2.client.id")),
        ("client_secret", get("account.oauth2.client.secret")),
        ("tenant_id", tenant),
    ])
}
