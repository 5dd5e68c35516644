//! Connects to the server, and keeps the secrets that this takes out of all that is shown.

use std::path::PathBuf;
use std::{env, fmt, fs};

use async_nats::{Client, ConnectOptions, ServerAddr, jetstream};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::FleetError;

/// A server's URL. It is printed without its `USER:PASSWORD@` or `TOKEN@`.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub struct Server {
    address: String,
    secret: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub server: Server,
    pub creds: Option<PathBuf>,
    pub tls_ca: Option<PathBuf>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
}

/// This cannot fail, since a parser's error would repeat the password.
impl From<String> for Server {
    fn from(url: String) -> Self {
        let with_scheme = url.trim().split_once("://").filter(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
        let (scheme, rest) = with_scheme.unwrap_or(("nats", url.trim()));
        let (secret, host) = rest.rsplit_once('@').map_or((None, rest), |(secret, host)| (Some(secret.into()), host));
        Self { address: format!("{scheme}://{host}"), secret }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Access {
    /// The client connects again by itself whenever it loses the server.
    pub async fn connect(&self) -> Result<Client, FleetError> {
        let server = || self.server.clone();
        let address: ServerAddr = self.server.address.parse().map_err(|_| FleetError::Address(server()))?;
        let connected = self.options().await?.name("isomer").max_reconnects(None).connect(address).await;
        let client = connected.map_err(|cause| FleetError::Connect { server: server(), cause: cause.to_string() })?;
        // The library's own query cannot read the answer of a 2.9 server.
        let info: Result<Value, _> = jetstream::new(client.clone()).request("INFO", &"").await;
        let cause = match info.map(|info| info.pointer("/error/description").map(Value::to_string)) {
            Ok(None) => return Ok(client),
            Ok(Some(refusal)) => refusal,
            Err(error) => error.to_string(),
        };
        Err(FleetError::NoJetStream { server: server(), cause })
    }

    async fn options(&self) -> Result<ConnectOptions, FleetError> {
        for path in [&self.creds, &self.tls_ca, &self.tls_cert, &self.tls_key].into_iter().flatten() {
            fs::File::open(path).map_err(|cause| FleetError::File { path: path.clone(), cause })?;
        }
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let [user, password, token] = isomer_drivers::SECRET_VARIABLES.map(|name| env::var(name).ok());
        let mut options =
            match (self.server.secret.as_ref().map(|secret| (secret, secret.split_once(':'))), user, token) {
                (Some((_, Some((user, password)))), ..) => {
                    ConnectOptions::with_user_and_password(decoded(user), decoded(password))
                }
                (Some((token, None)), ..) => ConnectOptions::with_token(decoded(token)),
                (None, Some(user), _) => ConnectOptions::with_user_and_password(user, password.unwrap_or_default()),
                (None, None, Some(token)) => ConnectOptions::with_token(token),
                (None, None, None) => ConnectOptions::new(),
            };
        if let Some(path) = &self.creds {
            let unusable = |cause| FleetError::File { path: path.clone(), cause };
            options = options.credentials_file(path).await.map_err(unusable)?;
        }
        if let Some(path) = &self.tls_ca {
            options = options.add_root_certificates(path.clone()).require_tls(true);
        }
        if let Some(path) = &self.tls_cert {
            let key = self.tls_key.as_ref().unwrap_or(path);
            options = options.add_client_certificate(path.clone(), key.clone()).require_tls(true);
        }
        Ok(options)
    }
}

/// `text` with stars for what stands before the `@` of a server's URL. No byte moves.
pub(crate) fn mask_secrets(text: &str) -> String {
    let mask = |line: &str| {
        let end = line.rfind('@')?;
        let after_key = || line[..end].find(['=', '"', '\'']).map(|at| at + 1);
        let start = line[..end].find("://").map(|at| at + "://".len()).or_else(after_key)?;
        Some(format!("{}{}{}", &line[..start], "*".repeat(end - start), &line[end..]))
    };
    text.split_inclusive('\n').map(|line| mask(line).unwrap_or(line.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_url_shows_its_secret() {
        for url in ["nats://me:s3@cr/é@host:1", "tls://s3@host:1", "me:s3@host:1", "me:s3://x@host:1"] {
            assert!(Server::from(url.to_string()).to_string().ends_with("://host:1"));
        }
        for line in ["sever = \"nats://me:s3@cr/é@host\"\n", "server = 'me:s3@host'"] {
            let masked = mask_secrets(line);
            assert!(!masked.contains("s3") && masked.contains("@host") && masked.len() == line.len(), "{masked}");
        }
    }
}
