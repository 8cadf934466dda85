AllCops:
  NewCops: disable
  SuggestExtensions: false
  TargetRubyVersion: 2.7

# A suite may have replaced $stderr.
Style/GlobalStdStream:
  Enabled: false

Metrics/AbcSize:
  Max: 20
