#pragma once

// A rule as a request or the settings file gives it.

#include "formats/json/fields.h"
#include "runtime/storage/rules.h"

namespace mscred::server {

/// The caller refuses those of the other type of rule.
inline runtime::RuleFields read_rule_fields(const Fields& fields) {
  runtime::RuleFields rule;
  if (fields.has("name")) rule.name = fields.label("name", 64);
  if (fields.has("stream")) rule.stream = fields.label("stream", 255);
  if (fields.has("kind")) rule.kind = fields.text("kind");
  if (fields.has("url")) rule.url = fields.label("url", 2000);
  if (fields.has("enabled")) rule.enabled = fields.flag("enabled");
  if (fields.has("severity")) rule.severity = fields.choice("severity", {"low", "medium", "high"});
  if (fields.has("trigger")) {
    fields.choice("trigger", {"block", "attack", "suspect", "host"});
    rule.trigger = fields.text("trigger");
  }
  if (fields.has("minutes")) rule.minutes = fields.whole("minutes", 1, 525'600);
  if (fields.has("dry_run")) rule.dry_run = fields.flag("dry_run");
  return rule;
}

/// Of an alert rule's fields, those that its sink reads.
inline Json destination_in(const Fields& fields) {
  Json destination = fields.json();
  for (const char* own : {"name", "stream", "severity", "kind", "enabled"}) destination.erase(own);
  return destination;
}

}  // namespace mscred::server
