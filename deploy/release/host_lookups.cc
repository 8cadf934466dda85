// How the self-contained program finds names and certificates on a distribution that it was not built on.
#include <nss.h>
#include <unistd.h>

namespace {

// For any other source in nsswitch.conf, glibc would load the host's module and with it the host's own C
// library, which crashes unless that is of the same version. These two sources are built in.
[[gnu::constructor]] void use_built_in_name_sources() {
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "initgroups", "services"})
    __nss_configure_lookup(database, "files");
}

constexpr const char* kCertificateBundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};

}  // namespace

// The linker puts this in the place of OpenSSL's, which names Debian's file. SSL_CERT_FILE still comes first.
extern "C" const char* __wrap_X509_get_default_cert_file() {
  for (const char* bundle : kCertificateBundles) {
    if (access(bundle, R_OK) == 0) return bundle;
  }
  return kCertificateBundles[0];
}
