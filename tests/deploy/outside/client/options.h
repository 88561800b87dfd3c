#pragma once

#error "Lintel's headers took this project's client/options.h for their own."
