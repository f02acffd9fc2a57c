#include "net/ip_network.h"

#include <gtest/gtest.h>

namespace mscred {
namespace {

std::string spelling(const std::string& text) {
  const auto network = IpNetwork::parse(text);
  return network ? network->text() : "none";
}

bool holds_address(const char* range, const char* address) {
  const auto network = IpNetwork::parse(range);
  const auto inner = IpNetwork::parse(address);
  return network && inner && network->contains(*inner);
}

TEST(IpNetwork, HasOneSpelling) {
  EXPECT_EQ(spelling("::FFFF:10.1.2.3"), "10.1.2.3");
  EXPECT_EQ(spelling("10.1.2.3/32"), "10.1.2.3");
  EXPECT_EQ(spelling("10.1.255.3/17"), "10.1.128.0/17");
  EXPECT_EQ(spelling("10.1.2.3/0"), "0.0.0.0/0");
  EXPECT_EQ(spelling("2001:DB8:0::1/33"), "2001:db8::/33");
  for (const char* wrong :
       {"", "10.1.2", "10.1.2.3/", "10.1.2.3/33", "::/129", "::/-1", "1.2.3.4\n", "host"})
    EXPECT_EQ(spelling(wrong), "none") << wrong;
}

TEST(IpNetwork, ContainsWhatItsPrefixCovers) {
  EXPECT_TRUE(holds_address("10.0.0.0/9", "10.127.255.255"));
  EXPECT_FALSE(holds_address("10.0.0.0/9", "10.128.0.0"));
  EXPECT_FALSE(holds_address("0.0.0.0/0", "2001:db8::1"));
  EXPECT_TRUE(holds_address("2001:db8::/32", "2001:db8:ffff::1"));
}

}  // namespace
}  // namespace mscred
