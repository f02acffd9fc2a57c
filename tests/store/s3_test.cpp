// Addresses that no test may contact, so only their text is checked.

#include <gtest/gtest.h>

#include "store/s3/aws_credentials.h"
#include "store/s3/aws_settings.h"
#include "store/s3/s3_url.h"

namespace mscred {
namespace {

TEST(S3Url, ABucketIsAHostAtAwsUnlessItsNameCannotBeOne) {
  const auto at = [](const char* url, const char* region) {
    return S3Url::parse(url).http_url("", region);
  };
  EXPECT_EQ(at("s3://plant/a b/c+d=%é.csv", "eu-west-1"),
            "https://plant.s3.eu-west-1.amazonaws.com/a%20b/c%2Bd%3D%25%C3%A9.csv");
  EXPECT_EQ(at("s3://plant", "cn-north-1"), "https://plant.s3.cn-north-1.amazonaws.com.cn/");
  EXPECT_EQ(at("s3://my.plant/a", "us-east-1"), "https://s3.us-east-1.amazonaws.com/my.plant/a");
}

TEST(S3Url, ABucketCannotChangeTheHost) {
  for (const char* url : {"s3://", "s3://a@b/c", "s3://a:1/c", "s3://a#/c", "s3://../c"})
    EXPECT_THROW(S3Url::parse(url), InputError) << url;
}

TEST(ContainerRole, ARelativeUriComesFirstAndStaysAtTheAgent) {
  EXPECT_EQ(container_role_url("/v2/id", "http://localhost/"), "http://169.254.170.2/v2/id");
  EXPECT_THROW(container_role_url("@example.org/", ""), InputError);
}

TEST(ContainerRole, PlainHttpIsForLocalAgentsOnly) {
  for (const char* url : {"http://127.0.0.2:81/a", "http://[::1]/", "http://169.254.170.23/v1",
                          "https://example.org/role"})
    EXPECT_EQ(container_role_url("", url), url);
  for (const char* url : {"http://example.org/", "http://127.0.0.1.example.org/",
                          "http://localhost@example.org/", "file:///role", "role"})
    EXPECT_THROW(container_role_url("", url), InputError) << url;
}

}  // namespace
}  // namespace mscred
