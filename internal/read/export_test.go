package read

const DebugLogBytes = debugLogBytes
