#include "frames.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static uint32_t crc_add(uint32_t crc, uint8_t byte)
{
    static const uint32_t NIBBLES[16] = {
        0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
        0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C, 0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C,
    };
    crc ^= byte;
    crc = (crc >> 4) ^ NIBBLES[crc & 15];
    return (crc >> 4) ^ NIBBLES[crc & 15];
}

/* A character's place in the alphabet, or -1. */
static int sextet(uint8_t byte)
{
    if (byte >= 'a' && byte <= 'z') {
        return byte - 'a' + 26;
    }
    if (byte >= 'A' && byte <= 'Z') {
        return byte - 'A';
    }
    if (byte >= '0' && byte <= '9') {
        return byte - '0' + 52;
    }
    return byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

static bool is_intact(const pw_link *link)
{
    const int end = link->body_bytes - PW_CHECKSUM_BYTES;
    if (end < PW_HEADER_BYTES || 2 * link->padding != link->spare_bit_count) {
        return false;
    }
    uint32_t crc = UINT32_MAX;
    for (int at = 0; at < end; at++) {
        crc = crc_add(crc, link->body[at]);
    }
    return ~crc == pw_read_u32(link->body + end);
}

bool pw_frame_take(pw_link *link, uint8_t byte)
{
    if (byte == '~') {
        link->line_bytes = 1;
        link->body_bytes = 0;
        link->spare_bit_count = link->padding = 0;
        return false;
    }
    if (link->line_bytes == 0 || byte == '\r') {
        return false;
    }
    if (byte == '\n') {
        link->line_bytes = 0;
        return is_intact(link);
    }
    const int value = sextet(byte);
    if (++link->line_bytes == PW_LINK_LINE_BYTES || (byte != '=' && (value < 0 || link->padding))) {
        link->line_bytes = 0;
    } else if (byte == '=') {
        link->padding++;
    } else {
        link->bits = link->bits << 6 | (uint32_t)value;
        link->spare_bit_count += 6;
        if (link->spare_bit_count >= 8) {
            link->spare_bit_count -= 8;
            link->body[link->body_bytes++] = (uint8_t)(link->bits >> link->spare_bit_count);
        }
    }
    return false;
}

static void send_group(pw_reply *reply)
{
    char text[4];
    for (int at = 0; at < 4; at++) {
        text[at] = at <= reply->group_bytes ? ALPHABET[(reply->group >> (18 - 6 * at)) & 63] : '=';
    }
    reply->link->write(reply->link->context, text, sizeof text);
    reply->group = 0;
    reply->group_bytes = 0;
}

void pw_reply_begin(pw_reply *reply, const pw_link *link, uint8_t kind)
{
    *reply = (pw_reply){.link = link, .crc = UINT32_MAX};
    link->write(link->context, "~", 1);
    pw_reply_add(reply, kind, 1);
    pw_reply_add(reply, pw_read_u32(link->body) >> 8, 2);
}

void pw_reply_add(pw_reply *reply, uint32_t value, int bytes)
{
    for (; bytes; bytes--, value >>= 8) {
        reply->crc = crc_add(reply->crc, (uint8_t)value);
        reply->group |= (value & 0xFF) << (16 - 8 * reply->group_bytes);
        if (++reply->group_bytes == 3) {
            send_group(reply);
        }
    }
}

void pw_reply_end(pw_reply *reply)
{
    pw_reply_add(reply, ~reply->crc, PW_CHECKSUM_BYTES);
    if (reply->group_bytes) {
        send_group(reply);
    }
    reply->link->write(reply->link->context, "\n", 1);
}
