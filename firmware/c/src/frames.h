/* Frames: `~`, base64 of a kind, a tag, a payload and their CRC-32, then a line feed. */
#ifndef PW_FRAMES_H
#define PW_FRAMES_H

#include "pierwatch/link.h"

#define PW_HEADER_BYTES 3
#define PW_CHECKSUM_BYTES 4

/* A reply goes out as it is made, so it needs no buffer. */
typedef struct {
    const pw_link *link;
    uint32_t crc;
    uint32_t group; /* up to 3 bytes that wait to be encoded */
    int group_bytes;
} pw_reply;

/* Returns true if `byte` completes an intact frame, which is then in link->body. */
bool pw_frame_take(pw_link *link, uint8_t byte);

/* Begin a reply with the tag of the frame in link->body. */
void pw_reply_begin(pw_reply *reply, const pw_link *link, uint8_t kind);
/* Add the low `bytes` bytes of `value`, little-endian. */
void pw_reply_add(pw_reply *reply, uint32_t value, int bytes);
void pw_reply_end(pw_reply *reply);

static inline uint32_t pw_read_u32(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

#endif
