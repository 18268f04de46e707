// Remembers what is slow to make, for any number of threads.
#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace tile_verify::ptx {

template <class Key, class Value>
class Memo {
 public:
  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  // Calls `make` unless the key has a value that `is_fresh` accepts. Threads that want the same key wait for it.
  template <class Make, class IsFresh>
  std::shared_ptr<const Value> get(const Key& key, const Make& make, const IsFresh& is_fresh) {
    const std::shared_ptr<Entry> entry = entry_of(key);
    const std::lock_guard lock(entry->mutex);
    if (!entry->value || !is_fresh(*entry->value)) entry->value = make();
    return entry->value;
  }

  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) {
    return get(key, make, [](const Value&) { return true; });
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Value> value;
  };

  std::shared_ptr<Entry> entry_of(const Key& key) {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
    if (entries_.size() == capacity_) entries_.clear();
    return entries_[key] = std::make_shared<Entry>();
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>> entries_;
};

}  // namespace tile_verify::ptx
