#pragma once

#include "client/cli/import/importer.h"

namespace lintel::cli {

// Prints what an import did. Returns kRefusal if only photos were refused, and kError if the list
// or the run was at fault.
Exit ShowImportReport(const Session& session, const Roster& roster, const ImportReport& report);

}  // namespace lintel::cli
