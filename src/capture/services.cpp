#include "capture/services.h"

#include <algorithm>

namespace mscred::capture {
namespace {

struct PortName {
  std::uint16_t port = 0;
  std::string_view name;
};

constexpr std::uint16_t kFirstUserPort = 1024;

// Each is in the order of its ports.
constexpr auto kServices = std::to_array<PortName>(
    {{20, "ftp-data"}, {21, "ftp"},        {22, "ssh"},       {23, "telnet"},   {25, "smtp"},
     {53, "dns"},      {67, "dhcp"},       {68, "dhcp"},      {69, "tftp"},     {80, "http"},
     {88, "kerberos"}, {102, "s7"},        {110, "pop3"},     {111, "rpc"},     {123, "ntp"},
     {135, "rpc"},     {137, "netbios"},   {138, "netbios"},  {139, "netbios"}, {143, "imap"},
     {161, "snmp"},    {162, "snmp"},      {179, "bgp"},      {389, "ldap"},    {443, "https"},
     {445, "smb"},     {465, "smtp"},      {500, "ipsec"},    {502, "modbus"},  {514, "syslog"},
     {546, "dhcp"},    {547, "dhcp"},      {554, "rtsp"},     {587, "smtp"},    {631, "ipp"},
     {636, "ldap"},    {853, "dns"},       {993, "imap"},     {995, "pop3"},    {1194, "openvpn"},
     {1433, "mssql"},  {1521, "oracle"},   {1812, "radius"},  {1883, "mqtt"},   {1900, "ssdp"},
     {2049, "nfs"},    {2404, "iec104"},   {3128, "http"},    {3306, "mysql"},  {3389, "rdp"},
     {3478, "stun"},   {4500, "ipsec"},    {4840, "opcua"},   {5060, "sip"},    {5353, "mdns"},
     {5355, "llmnr"},  {5432, "postgres"}, {5672, "amqp"},    {5900, "vnc"},    {5985, "winrm"},
     {6379, "redis"},  {6667, "irc"},      {8000, "http"},    {8080, "http"},   {8443, "https"},
     {8883, "mqtt"},   {9092, "kafka"},    {9100, "printer"}, {20000, "dnp3"},  {27017, "mongodb"},
     {44818, "enip"},  {47808, "bacnet"}});
constexpr auto kKddTcpServices = std::to_array<PortName>(
    {{5, "rje"},          {7, "echo"},          {9, "discard"},       {11, "systat"},
     {13, "daytime"},     {15, "netstat"},      {20, "ftp_data"},     {21, "ftp"},
     {22, "ssh"},         {23, "telnet"},       {25, "smtp"},         {37, "time"},
     {42, "name"},        {43, "whois"},        {53, "domain"},       {57, "mtp"},
     {70, "gopher"},      {71, "remote_job"},   {79, "finger"},       {80, "http"},
     {84, "ctf"},         {87, "link"},         {95, "supdup"},       {101, "hostnames"},
     {102, "iso_tsap"},   {105, "csnet_ns"},    {109, "pop_2"},       {110, "pop_3"},
     {111, "sunrpc"},     {113, "auth"},        {117, "uucp_path"},   {119, "nntp"},
     {137, "netbios_ns"}, {138, "netbios_dgm"}, {139, "netbios_ssn"}, {143, "imap4"},
     {150, "sql_net"},    {175, "vmnet"},       {179, "bgp"},         {194, "IRC"},
     {210, "Z39_50"},     {389, "ldap"},        {433, "nnsp"},        {443, "http_443"},
     {512, "exec"},       {513, "login"},       {514, "shell"},       {515, "printer"},
     {520, "efs"},        {530, "courier"},     {540, "uucp"},        {543, "klogin"},
     {544, "kshell"},     {2784, "http_2784"},  {5190, "aol"},        {6000, "X11"},
     {6667, "IRC"},       {8001, "http_8001"}});
constexpr auto kKddUdpServices =
    std::to_array<PortName>({{53, "domain_u"}, {69, "tftp_u"}, {123, "ntp_u"}});
constexpr auto kKddIcmpServices = std::to_array<PortName>({{0, "ecr_i"},
                                                           {3, "urp_i"},
                                                           {5, "red_i"},
                                                           {8, "eco_i"},
                                                           {13, "tim_i"},
                                                           {128, "eco_i"},
                                                           {129, "ecr_i"}});

std::string_view name_of_port(std::span<const PortName> names, std::uint16_t port,
                              std::string_view unknown) {
  const auto found = std::ranges::lower_bound(names, port, {}, &PortName::port);
  return found != names.end() && found->port == port ? found->name : unknown;
}

}  // namespace

bool is_server_port(std::uint16_t port) {
  return port < kFirstUserPort || !name_of_port(kServices, port, "").empty();
}

std::string_view service_name(const Endpoints& ends) {
  if (!ends.is_icmp()) return name_of_port(kServices, ends.destination_port, "other");
  const std::uint16_t type = ends.source_port;
  return type == 0 || type == 8 || type == 128 || type == 129 ? "ping" : "icmp";
}

std::string_view kdd_service_name(const Endpoints& ends) {
  if (ends.is_icmp()) return name_of_port(kKddIcmpServices, ends.source_port, "other");
  const std::uint16_t port = ends.destination_port;
  const std::string_view unknown = port < kFirstUserPort ? "private" : "other";
  return ends.protocol == kTcp ? name_of_port(kKddTcpServices, port, unknown)
                               : name_of_port(kKddUdpServices, port, unknown);
}

std::string_view protocol_name(const Endpoints& ends) {
  if (ends.is_icmp()) return "icmp";
  if (ends.protocol == kTcp) return "tcp";
  return ends.protocol == kUdp ? "udp" : "other";
}

}  // namespace mscred::capture
