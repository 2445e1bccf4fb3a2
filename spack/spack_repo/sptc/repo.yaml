repo:
  namespace: sptc
  api: v2.2
