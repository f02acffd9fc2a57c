#include "runtime/storage/accounts.h"

#include <fmt/ranges.h>

#include <sodium.h>

#include "core/sha256.h"
#include "core/text.h"
#include "data/refuse.h"
#include "runtime/errors.h"

namespace mscred::runtime {
namespace {

constexpr size_t kSecretBytes = 32;
constexpr const char* kSelectUsers =
    R"(SELECT id, name, role, created AS "created:instant" FROM users )";

void start_sodium() {
  if (sodium_init() < 0) throw Error("libsodium did not start.");
}

void require_an_admin(Sql& sql) {
  if (sql.integer("SELECT id FROM users WHERE role = 'admin'")) return;
  throw Conflict("this is the last admin. Promote another first.");
}

}  // namespace

Role role_named(std::string_view name) {
  const auto* const found = std::ranges::find(kRoleNames, name);
  if (found == kRoleNames.end())
    refuse("the role {} is none of {}.", quote(name), fmt::join(kRoleNames, ", "));
  return static_cast<Role>(found - kRoleNames.begin());
}

std::string random_secret(size_t bytes) {
  start_sodium();
  std::vector<unsigned char> random(bytes);
  randombytes_buf(random.data(), random.size());
  return fmt::format("{:02x}", fmt::join(random, ""));
}

std::string hash_password(const std::string& password) {
  if (text_length(password) < 8 || password.size() > 1024)
    refuse("a password needs from 8 to 1,024 characters.");
  start_sodium();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str_alg(hash.data(), password.data(), password.size(),
                            crypto_pwhash_OPSLIMIT_INTERACTIVE, crypto_pwhash_MEMLIMIT_INTERACTIVE,
                            crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw std::bad_alloc();
  }
  return hash.data();
}

bool password_fits(const std::string& password, const std::string& hash) {
  static const std::string nobodys = hash_password(random_secret(kSecretBytes));
  return crypto_pwhash_str_verify((hash.empty() ? nobodys : hash).c_str(), password.data(),
                                  password.size()) == 0;
}

std::string create_session(Sql& sql, std::int64_t user) {
  std::string secret = random_secret(kSecretBytes);
  sql.run("DELETE FROM sessions WHERE expires < ?", seconds_now());
  sql.run("INSERT INTO sessions VALUES (?, ?, ?)", sha256_of(secret), user,
          seconds_now() + kSessionSeconds);
  return secret;
}

std::string create_token(Sql& sql, const std::string& name, Role role) {
  std::string secret = "mscred_" + random_secret(kSecretBytes);
  sql.run("INSERT INTO tokens (name, role, digest, created) VALUES (?, ?, ?, ?)", name,
          name_of(role), sha256_of(secret), seconds_now());
  return secret;
}

std::optional<Caller> find_session(Sql& sql, const std::string& secret) {
  Cursor row = sql.query(
      "SELECT id, name, role FROM sessions JOIN users ON id = user WHERE digest = ? AND expires > "
      "?",
      sha256_of(secret), seconds_now());
  if (!row.next()) return std::nullopt;
  return Caller{role_named(row.text("role")), row.text("name"), row.integer("id")};
}

std::optional<Caller> find_token(Sql& sql, const std::string& secret) {
  Cursor row = sql.query("SELECT name, role FROM tokens WHERE digest = ?", sha256_of(secret));
  if (!row.next()) return std::nullopt;
  return Caller{role_named(row.text("role")), row.text("name") + " (token)"};
}

void end_session(Sql& sql, const std::string& secret) {
  sql.run("DELETE FROM sessions WHERE digest = ?", sha256_of(secret));
}

void set_password(Sql& sql, std::int64_t user, const std::string& hash,
                  const std::string& kept_session) {
  sql.run("UPDATE users SET password_hash = ? WHERE id = ?", hash, user);
  sql.run("DELETE FROM sessions WHERE user = ? AND digest != ?", user, sha256_of(kept_session));
}

bool has_users(Sql& sql) {
  return sql.integer("SELECT id FROM users LIMIT 1").has_value();
}

Json list_users(Sql& sql) {
  return sql.objects(std::string(kSelectUsers) + "ORDER BY id");
}

Json user_json(Sql& sql, std::int64_t id) {
  Json user = sql.object(std::string(kSelectUsers) + "WHERE id = ?", id);
  if (user.is_null()) not_found(fmt::format("user {}", id));
  return user;
}

Json user_named(Sql& sql, const std::string& name) {
  return sql.object("SELECT id, password_hash FROM users WHERE name = ?", name);
}

std::int64_t create_user(Sql& sql, const std::string& name, Role role, const std::string& hash) {
  if (!user_named(sql, name).is_null())
    throw Conflict(fmt::format("the name {} is taken.", quote(name)));
  return sql.insert("INSERT INTO users VALUES (NULL, ?, ?, ?, ?)", name, name_of(role), hash,
                    seconds_now());
}

void set_role(Sql& sql, std::int64_t user, Role role) {
  if (sql.run("UPDATE users SET role = ? WHERE id = ?", name_of(role), user) > 0)
    require_an_admin(sql);
}

void delete_user(Sql& sql, std::int64_t id) {
  if (sql.run("DELETE FROM users WHERE id = ?", id) == 0) not_found(fmt::format("user {}", id));
  require_an_admin(sql);
}

Json list_tokens(Sql& sql) {
  return sql.objects(
      R"(SELECT id, name, role, created AS "created:instant" FROM tokens ORDER BY id)");
}

void delete_token(Sql& sql, std::int64_t id) {
  if (sql.run("DELETE FROM tokens WHERE id = ?", id) == 0) not_found(fmt::format("token {}", id));
}

}  // namespace mscred::runtime
