//! TLS against the system's roots. Reading them takes longer than converting a page, so that waits
//! for the first certificate.

use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::Verifier;

pub fn config(verifies: bool) -> Result<ClientConfig, Error> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = SystemRoots { provider: provider.clone(), loaded: OnceLock::new(), verifies };
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// What to do about a certificate that was refused, in the words of someone who runs a site.
pub fn explain(error: &Error) -> Option<String> {
    let Error::InvalidCertificate(fault) = error else { return None };
    let text = match fault {
        CertificateError::UnknownIssuer => {
            "is not from a trusted authority, or the site leaves out a link of its chain: to trust another, name it in SSL_CERT_FILE"
        }
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => "has expired",
        CertificateError::NotValidYet | CertificateError::NotValidYetContext { .. } => {
            "is not valid yet: check this machine's clock"
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "is for another name"
        }
        CertificateError::Other(it) if it.to_string() == "CaUsedAsEndEntity" => {
            "is marked as an authority's, as self-signed ones often are: issue it with CA:FALSE"
        }
        _ => return None,
    };
    Some(format!("the site's certificate {text}"))
}

fn name_the_roots(error: Error) -> Error {
    match std::env::var("SSL_CERT_FILE") {
        Ok(path) => {
            Error::General(format!("SSL_CERT_FILE names {path}, which gives no certificate"))
        }
        Err(_) => error,
    }
}

#[derive(Debug)]
struct SystemRoots {
    provider: Arc<CryptoProvider>,
    loaded: OnceLock<Result<Verifier, Error>>,
    verifies: bool,
}

impl SystemRoots {
    fn verifier(&self) -> Result<&Verifier, Error> {
        self.loaded
            .get_or_init(|| Verifier::new(self.provider.clone()).map_err(name_the_roots))
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl ServerCertVerifier for SystemRoots {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.verifies {
            return Ok(ServerCertVerified::assertion());
        }
        self.verifier()?.verify_server_cert(certificate, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
