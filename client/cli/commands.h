#pragma once

#include "client/cli/command.h"

// Each function declares some subcommands of `lintel`, and is defined in the file of its name.
namespace lintel::cli {

void AddIdentifyCommands(const Command& root);
void AddPersonCommands(const Command& root);
void AddRefusedCommands(const Command& root);
void AddGenericCommands(const Command& root);
void AddImportCommand(const Command& root);
void AddGalleryCommands(const Command& root);
void AddTokenCommands(const Command& root);
void AddRuleCommands(const Command& root);
void AddAuditCommands(const Command& root);
void AddReplayCommand(const Command& root);
void AddAdminCommands(const Command& root);
void AddBenchCommand(const Command& root);

}  // namespace lintel::cli
