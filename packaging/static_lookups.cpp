// Linked into the static binary alone. Its C library would load the host's plugins for looking up
// names, which were built for another version of it and may crash. These two are built in.
#include <nss.h>

namespace {

[[gnu::constructor]] void keep_to_built_in_lookups() {
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace
