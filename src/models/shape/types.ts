// A model as tensors and caches. Every size is one tensor-parallel rank's, except those of experts.

export interface Matrix {
  /** As the checkpoint names it within its layer. Of several that are loaded as one, the first. */
  readonly name: string;
  readonly rows: number;
  readonly columns: number;
  /** Set for one that no checkpoint quantises. */
  readonly type?: "model" | "float32";
}

/** A mixture's feed-forward networks, whole: the layout decides how they are sharded. */
export interface Experts {
  /** Their parent in the checkpoint, such as `mlp`. */
  readonly name: string;
  readonly count: number;
  readonly perToken: number;
  /** What they take and give, which a latent mixture narrows. */
  readonly hidden: number;
  readonly width: number;
  /** Of the shared experts together. */
  readonly sharedWidth: number;
}

/** Keys and values for tokens. */
export interface TokenCache {
  readonly kind: "full" | "window" | "chunk";
  /** Of a window or a chunk, in tokens. */
  readonly reach?: number | undefined;
  /** For each token, in the cache's type. */
  readonly elements: number;
  /** What is kept, where it is not plain keys and values. */
  readonly holds?: "latent" | "index" | "block-index" | "compressor";
  /** This many tokens share one entry. */
  readonly compression?: number;
}

/** What a Mamba or linear-attention layer keeps for each request. */
export interface StateCache {
  readonly kind: "state";
  readonly channels: number;
  /** The earlier inputs that its convolution keeps of each channel. */
  readonly taps: number;
  readonly elements: number;
  /** Where the model asks for its own type. */
  readonly elementBytes: number | undefined;
}

export type Cache = TokenCache | StateCache;

/** One half of a layer. */
export interface Block {
  readonly matrices: readonly Matrix[];
  /** The elements for each token that are alive together within it. */
  readonly live: number;
  readonly caches?: readonly Cache[];
  readonly experts?: Experts;
  /** The elements that latent attention expands each cached token to. */
  readonly expanded?: number;
}

export interface Layer {
  readonly mixer: Block;
  readonly feedForward: Block;
}

export interface Tower {
  /** Whole, since a tower may be split or copied. */
  readonly elements: number;
  /** The elements alive together for each token that it gives the language model. */
  readonly live: number;
}

export interface ModelShape {
  readonly family: Family;
  readonly hidden: number;
  readonly vocabulary: number;
  readonly isTied: boolean;
  /** The width of the embedding, with those that single layers have. */
  readonly embeddingWidth: number;
  readonly layers: readonly Layer[];
  /** The checkpoint's own layers for multi-token prediction. */
  readonly draftLayers: readonly Layer[];
  /** The elements of the tables of rotary positions. */
  readonly rotary: number;
  readonly tower: Tower | undefined;
  /** Parts of the model that are left out, each as a noun. */
  readonly uncounted: readonly string[];
}

/** How the models of one `model_type` are built, where their keys do not say. */
export interface Family {
  /** What its configuration class supplies for keys that a file leaves out. */
  readonly defaults?: Readonly<Record<string, number | boolean | string>>;
  /** Its feed-forward networks have no gate. */
  readonly isUngated?: boolean;
  /** Every pipeline stage builds these, though only one uses them. */
  readonly onEveryStage?: "embedding" | "both";
  /** Its shared experts are copied to each rank where ranks share out the tokens. */
  readonly copiesSharedExperts?: boolean;
  /** Its routers are kept in 32 bits. */
  readonly hasWideRouter?: boolean;
  /** Prefix caching can keep its Mamba state at every block. */
  readonly cachesEveryState?: boolean;
  /** Its tables of positions, as a multiple of one 16-bit table. */
  readonly rotaryTables?: number;
  /** The checkpoint's names for a layer's halves, if not `self_attn` and `mlp`. */
  readonly mixerName?: string;
  readonly mixtureName?: string;
}

export const NOTHING: Block = { matrices: [], live: 0 };
