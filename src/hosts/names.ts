// The names that a seat has unless its recipe gives others.

export function defaultService(seat: string): string {
  return `vllm-${seat}`;
}

export function defaultKvCacheKey(seat: string): string {
  return `${keyPrefix(seat)}_KV_CACHE_MEMORY`;
}

export function defaultUtilizationKey(seat: string): string {
  return `${keyPrefix(seat)}_GPU_MEM_UTIL`;
}

// Compose cannot interpolate a name that starts with a digit.
function keyPrefix(seat: string): string {
  return seat.toUpperCase().replaceAll(/\W/g, "_").replace(/^\d/, "_$&");
}
