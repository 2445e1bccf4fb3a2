#pragma once

#include <string>

namespace test {

/// Aborts if a parser gives a broken result, or a refusal without a message.
int count_parsers_that_accept(const std::string& bytes);

}  // namespace test
